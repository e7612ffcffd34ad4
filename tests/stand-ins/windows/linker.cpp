// Stands in for lld's MinGW driver, which zig lacks: restates GNU ld's options for the real lld-link.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <process.h>
#include <set>
#include <vector>
#include <windows.h>

using std::wstring, std::filesystem::path;

static const std::map<wstring, wstring> WITH_VALUE = {
    {L"-o", L"-out:"}, {L"-e", L"-entry:"}, {L"--out-implib", L"-implib:"}, {L"--subsystem", L"-subsystem:"}};
static const std::set<wstring> IGNORED_WITH_VALUE = {L"-m", L"--major-image-version", L"--minor-image-version"};
static const std::set<wstring> IGNORED = {L"--enable-auto-image-base", L"--start-group", L"--end-group", L"-v"};

static int fail(const wstring &message) {
    std::wcerr << L"stand-in linker: error: " << message << L"\n";
    return 1;
}

static wstring find_library(const wstring &name, const std::vector<path> &folders, bool is_static) {
    for (const path &folder : folders)
        for (const wstring &file : {L"lib" + name + (is_static ? L".a" : L".dll.a"), L"lib" + name + L".a", name + L".lib"})
            if (exists(folder / file)) return folder / file;
    return {};
}

int wmain(int count, wchar_t **list) {
    std::vector<wstring> words(list + 1, list + count);
    std::vector<wstring> options = {L"-lldmingw", L"-machine:x64", L"-opt:noref", L"-auto-import", L"-runtime-pseudo-reloc",
                                    L"-alternatename:__image_base__=__ImageBase", L"-debug:symtab"};
    std::vector<path> folders;
    for (const wstring &word : words)
        if (word.starts_with(L"-L")) folders.push_back(word.substr(2));
    bool is_static = false, is_whole = false;
    for (size_t at = 0; at < words.size(); at++) {
        const wstring &word = words[at];
        if (WITH_VALUE.contains(word)) {
            options.push_back(WITH_VALUE.at(word) + words.at(++at));
        } else if (IGNORED_WITH_VALUE.contains(word)) {
            at++;
        } else if (word == L"-s" || word == L"--no-insert-timestamp") {
            options.push_back(word == L"-s" ? L"-debug:none" : L"-timestamp:0");
        } else if (word == L"--shared") {
            options.push_back(L"-dll");
        } else if (word == L"-Bstatic" || word == L"-Bdynamic") {
            is_static = word == L"-Bstatic";
        } else if (word == L"--whole-archive" || word == L"--no-whole-archive") {
            is_whole = word == L"--whole-archive";
        } else if (word.starts_with(L"-l")) {
            options.push_back(find_library(word.substr(2), folders, is_static));
            if (options.back().empty()) return fail(L"cannot find " + word);
        } else if (!word.starts_with(L"-")) {
            options.push_back(is_whole ? L"-wholearchive:" + word : word);
        } else if (!word.starts_with(L"-L") && !word.starts_with(L"--sysroot=") && !IGNORED.contains(word)) {
            return fail(L"unknown option " + word);
        }
    }

    wchar_t self[MAX_PATH];
    GetModuleFileNameW(nullptr, self, MAX_PATH);
    wstring linker = path(self).replace_filename(L"lld-link.exe"), line;
    for (const wstring &option : options) line += L" \"" + option + L"\"";
    return _wspawnl(_P_WAIT, linker.c_str(), L"lld-link", line.c_str(), nullptr);
}
