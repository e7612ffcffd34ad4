// Stands in for clang-offload-bundler, which zig lacks. It only joins code objects, uncompressed.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>

static std::string number(uint64_t value) { return {reinterpret_cast<char *>(&value), 8}; }

static int fail(const std::wstring &message) {
    std::wcerr << L"stand-in bundler: error: " << message << L"\n";
    return 1;
}

int wmain(int count, wchar_t **words) {
    std::vector<std::string> targets, contents;
    std::filesystem::path output;
    size_t alignment = 1;
    for (std::wstring word : std::vector<std::wstring>(words + 1, words + count)) {
        std::wstring value = word.substr(word.find(L'=') + 1);
        if (word.starts_with(L"-targets=")) {
            std::istringstream list(std::string(value.begin(), value.end()));
            for (std::string target; getline(list, target, ',');) targets.push_back(target);
        } else if (word.starts_with(L"-input=")) {
            std::ifstream file(std::filesystem::path(value), std::ios::binary);
            if (!file) return fail(L"cannot read " + value);
            contents.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
        } else if (word.starts_with(L"-output=")) {
            output = value;
        } else if (word.starts_with(L"-bundle-align=")) {
            alignment = std::stoul(value);
        } else if (word != L"-type=o") {
            return fail(L"unknown option " + word);
        }
    }
    if (targets.size() != contents.size()) return fail(L"each target needs one input");

    std::string header = "__CLANG_OFFLOAD_BUNDLE__" + number(targets.size()), body;
    size_t start = header.size();
    for (const std::string &target : targets) start += 3 * 8 + target.size();
    for (size_t at = 0; at < targets.size(); at++) {
        body.append((alignment - (start + body.size()) % alignment) % alignment, '\0');
        header += number(start + body.size()) + number(contents[at].size());
        header += number(targets[at].size()) + targets[at];
        body += contents[at];
    }
    std::ofstream file(output, std::ios::binary);
    return file << header << body << std::flush ? 0 : fail(L"cannot write " + output.wstring());
}
