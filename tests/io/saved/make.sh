#!/usr/bin/env bash
# Writes the small synthetic files in this folder with the programs that labs use.
# It needs R, GNU Octave, LibreOffice, and Python with openpyxl.
set -euo pipefail
cd "$(dirname "$0")"

LC_ALL=C.UTF-8 Rscript - <<'END'
reaches <- data.frame(who = factor(c("Zoë", "Zoë", "Al", "Al")), trial = c(1L, 2L, 1L, 2L),
                      angle = c(1.5, NA, -2.25, 3))
saveRDS(reaches, "table.rds")
save(reaches, file = "table.rda", compress = "bzip2", version = 2)
line <- lm(angle ~ trial, reaches)
double <- function(x) 2 * x
last.run <- as.Date("2020-02-02")
save(reaches, line, double, last.run, file = "session.RData", compress = "xz")
kinds <- data.frame(seen = c(TRUE, NA, FALSE), count = c(1L, NA, 3L), label = c("a", NA, "007"),
                    level = factor(c("10", NA, "2")), hand.angle = 1:3, row.names = c("x", "y", "z"))
kinds$path <- list(1:2, 1:3, 1:4)
saveRDS(kinds, "kinds.rds")
C <- matrix(1:6, 2, dimnames = list(NULL, c("q1", "q2", "q3")))
save(C, file = "matrix.rda")
saveRDS(1:2e9, "sequence.rds")
END

octave --no-gui --quiet --eval '
reaches = struct("who", {"Zoë", "Zoë", "Al", "Al"}, "trial", {1, 2, 1, 2}, "angle", {1.5, [], -2.25, 3});
save -v7 structs.mat reaches'

python - <<'END'
import datetime

from openpyxl import Workbook

book = Workbook()
sheet = book.active
rows = [
    ["A title across the table"],
    ["who", "rotation", "angle", "checked", "day"],
    [101, 0, 1.5, True, datetime.date(2020, 2, 2)],
    [None, 30, "=NA()", False],
    ["Al", None, "=2*2", "=1+#REF!"],
    [None, None, datetime.date(2020, 5, 1)],
]
for row in rows:
    sheet.append(row)
for merged in ("A1:E1", "A3:A4", "A5:A6", "B4:B6"):
    sheet.merge_cells(merged)
book.save("habits.xlsx")
sheet["IV65536"] = "x"
book.save("stray.xlsx")
END
for kind in ods xls xlsx; do soffice --headless --convert-to $kind --outdir new habits.xlsx; done
soffice --headless --convert-to xls stray.xlsx && rm stray.xlsx
mv new/* . && rmdir new
