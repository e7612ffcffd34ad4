// One of LLVM's programs, under its usual name: starts the zig.exe beside it as TOOL.
// The rest of the command line is handed on as it came, unread.

#include <stdio.h>
#include <wchar.h>
#include <windows.h>

enum { LONGEST_LINE = 32768 };

int wmain(void) {
    static wchar_t zig[LONGEST_LINE], line[2 * LONGEST_LINE];
    GetModuleFileNameW(NULL, zig, LONGEST_LINE - 8);
    wcscpy(wcsrchr(zig, L'\\'), L"\\zig.exe");

    const wchar_t *rest = GetCommandLineW();
    for (int quoted = 0; *rest && (quoted || *rest != L' '); rest++) quoted ^= *rest == L'"';
    // lld is told its flavour first, and zig by the tool's name.
    const wchar_t *flavor = L" -flavor gnu";
    if (!wcsncmp(rest, flavor, wcslen(flavor))) rest += wcslen(flavor);
    swprintf(line, 2 * LONGEST_LINE, L"\"%ls\" %ls%ls", zig, L"" TOOL, rest);

    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (!CreateProcessW(zig, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        fprintf(stderr, "error: cannot start %ls (%lu)\n", zig, GetLastError());
        return 1;
    }
    DWORD code = 1;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    return (int)code;
}
