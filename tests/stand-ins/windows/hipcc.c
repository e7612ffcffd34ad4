// Stands in for AMD's hipcc.exe. Like that, it joins its arguments without quotes, for cmd.exe.

#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

enum { LONGEST_LINE = 32768 };

int wmain(int count, wchar_t **words) {
    static wchar_t folder[LONGEST_LINE], line[3 * LONGEST_LINE];
    GetModuleFileNameW(NULL, folder, LONGEST_LINE);
    *wcsrchr(folder, L'\\') = 0;
    if (count > 1 && !wcscmp(words[1], L"--version")) puts("HIP version: 6.4.43484-9999");
    fflush(stdout);

    // cmd.exe takes off the outer pair of quotes.
    swprintf(line, 3 * LONGEST_LINE, L"\"\"%ls\\zig.exe\" clang --driver-mode=g++", folder);
    for (int index = 1; index < count; index++) wcscat(wcscat(line, L" "), words[index]);
    return _wsystem(wcscat(line, L"\""));
}
