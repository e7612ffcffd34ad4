@echo off
rem Stands in for AMD's. It follows HIP_PATH, even into another SDK, and reads its line twice.
setlocal enabledelayedexpansion
if not defined HIP_PATH set "HIP_PATH=%~dp0.."
if "%~1"=="--version" echo HIP version: 6.4.43484-9999
call "%HIP_PATH%\bin\zig.exe" clang --driver-mode=g++ %*
