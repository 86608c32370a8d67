#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <tenon/error.hpp>

#include "os/files.hpp"
#include "os/library_file.hpp"

// The linker defines it: the ELF header of the module that this code is in.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace tenon::os {

void check_library_file(const Path& file, const std::string& platform) {
  const auto fault = [&](std::string_view what) {
    return Error(Status::invalid, fmt::format("its library {} {}", to_utf8(file), what),
                 "Build or install the plugin again.");
  };
  if (!file_stamp(file)) throw fault("is missing");
  std::ifstream in(file, std::ios::binary | std::ios::ate);
  if (!in) throw fault("cannot be read");
  const auto size = static_cast<uint64_t>(in.tellg());
  const auto require_bytes = [&](uint64_t offset, uint64_t count) {
    if (offset > size || count > size - offset)
      throw fault(fmt::format("is truncated: it has {} bytes, and needs at least {}", size, offset + count));
  };
  const auto read_at = [&](uint64_t offset, auto& part) {
    in.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&part), sizeof(part));
  };

  ElfW(Ehdr) header{};
  read_at(0, header);
  if (size > 0 && std::memcmp(header.e_ident, ELFMAG, std::min<size_t>(size, SELFMAG)) != 0)
    throw fault("is not an ELF shared library");
  require_bytes(0, sizeof(header));
  const ElfW(Ehdr)& own = __ehdr_start;
  if (header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS] || header.e_ident[EI_DATA] != own.e_ident[EI_DATA] ||
      header.e_machine != own.e_machine) {
    throw fault("was built for another architecture than " + platform);
  }
  if (header.e_type != ET_DYN) throw fault("is not a shared library");

  ElfW(Phdr) segment{};
  require_bytes(header.e_phoff, uint64_t{header.e_phnum} * sizeof(segment));
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    read_at(header.e_phoff + index * sizeof(segment), segment);
    require_bytes(segment.p_offset, segment.p_filesz);
  }
  require_bytes(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
}

}  // namespace tenon::os
