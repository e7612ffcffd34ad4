// What the stand-in reads of a code object: its GPU, and how each kernel must be launched.
#pragma once

#include <elf.h>

#include <cstring>
#include <optional>
#include <string>

// Either a real AMDGPU ELF file, or a text whose first line names a GPU and which has every kernel.
class CodeObject {
public:
    struct Signature {
        // Unknown for a text.
        std::optional<size_t> parameter_bytes, most_threads;
    };

    explicit CodeObject(const void* image) {
        const auto* header = static_cast<const Elf64_Ehdr*>(image);
        is_elf = std::memcmp(image, ELFMAG, SELFMAG) == 0;
        const char* start = static_cast<const char*>(image);
        bytes.assign(start, is_elf ? header->e_shoff + header->e_shnum * header->e_shentsize
                                   : std::strlen(start));
    }

    // Without features. Empty if this is no code object.
    std::string processor() const {
        const std::string before = is_elf ? "amdgcn-amd-amdhsa--" : "stand-in code object for ";
        const size_t at = bytes.find(before);
        if (is_elf ? at == bytes.npos : at != 0) return "";
        const size_t start = at + before.size();
        const size_t end = bytes.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-", start);
        return bytes.substr(start, end - start);
    }

    // A kernel's metadata is a MessagePack map with sorted keys, so its name follows what we want.
    std::optional<Signature> kernel(const std::string& name) const {
        if (!is_elf) return Signature{};
        const size_t named = bytes.find(packed(".name") + packed(name));
        if (named == bytes.npos) return std::nullopt;
        const size_t arguments = bytes.rfind(packed(".args"), named);
        return Signature{number(".size", arguments), number(".max_flat_workgroup_size", arguments)};
    }

private:
    bool is_elf;
    std::string bytes;

    static std::string packed(const std::string& text) {
        const char length = char(text.size());
        return (length < 32 ? std::string{char(0xa0 | length)} : std::string{'\xd9', length}) + text;
    }

    // The first value of this key after `from`. It is below 65536.
    size_t number(const std::string& key, size_t from) const {
        const size_t at = bytes.find(packed(key), from) + packed(key).size();
        const auto byte = [&](size_t offset) { return size_t{uint8_t(bytes.at(at + offset))}; };
        return byte(0) == 0xcd ? byte(1) << 8 | byte(2) : byte(0) == 0xcc ? byte(1) : byte(0);
    }
};
