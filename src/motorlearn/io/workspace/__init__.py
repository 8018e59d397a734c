"""MATLAB's and R's files, which hold named variables where other files hold one table."""
