@echo off
rem "run" opens the page, "run test" runs the tests, "run --help" lists the rest.
setlocal
set "PYTHON=py -3"
%PYTHON% -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>&1 && goto found
set "PYTHON=python"
%PYTHON% -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>&1 && goto found
echo Python 3.11 or newer is needed: https://www.python.org/downloads/ 1>&2
exit /b 1

:found
%PYTHON% "%~dp0bootstrap.py" %*
exit /b %errorlevel%
