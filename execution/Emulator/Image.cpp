//===- Image.cpp - A library, linked with the harness ---------------------===//

#include "execution/Emulator/Image.h"

#include "codegen/Library/Linker.h"
#include "codegen/Object/StandIn.h"
#include "execution/Host/Unavailable.h"
#include "runtime/device/DeviceFiles.h"

#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;

/// Its code and variables, and the padding between sections.
static constexpr uint64_t harnessBytes = 320 << 10;

// QEMU is slow to write to a page that holds code, so the two lie apart.
static constexpr const char *script = R"(
ENTRY(reset)
SECTIONS {{
  .boot {0} : {{ KEEP(*(.boot)) }
  .text {1} : {{
    harnessCodeBegin = .;
    KEEP({2}:*(.text .text.*))
    harnessCodeEnd = .;
    *(.text .text.*)
  }
  .rodata ALIGN(64K) : {{ *(.rodata .rodata.* .srodata .srodata.*) }
  .ARM.exidx : {{ *(.ARM.exidx .ARM.exidx.*) }
  .data ALIGN(64K) : {{ *(.data .data.* .sdata .sdata.* .got) }
  .bss ALIGN(64K) : {{
    *(.bss .bss.* .sbss .sbss.*)
    . = ALIGN(4K) + {3};
    stackTop = .;
    harnessWorkspace = .;
    . += {4};
  }
  /* QEMU's loader has prepared the variables. */
  dataImage = .; dataStart = .; dataEnd = .; bssStart = .; bssEnd = .;
}
)";

static Expected<uint32_t> readLibraryFlags(MemoryBufferRef library) {
  auto archive = object::Archive::create(library);
  if (!archive)
    return archive.takeError();
  Error error = Error::success();
  const auto first = (*archive)->child_begin(error);
  if (error)
    return error;
  if (first == (*archive)->child_end())
    return createStringError("the library is empty");
  Expected<StringRef> member = first->getBuffer();
  if (!member)
    return member.takeError();
  return readElfFlags(*member);
}

static Error checkFits(const Board &board, uint64_t bytes) {
  if (bytes <= board.memory.bytes)
    return Error::success();
  return make_error<Unavailable>(formatv(
      "the model does not fit the emulated board: with its arena, inputs and "
      "outputs it takes {0:N} bytes, and {1} has {2:N}",
      bytes, board.isBareMetal() ? board.machine : board.program,
      board.memory.bytes));
}

Expected<Image> Image::link(StringRef archivePath, const Target &target,
                            const Board &board, uint64_t workspaceBytes,
                            uint64_t stackBytes) {
  auto library = MemoryBuffer::getFile(archivePath);
  if (!library)
    return createFileError(archivePath, library.getError());
  if (Error error = checkFits(board, (*library)->getBufferSize() + stackBytes +
                                         workspaceBytes + harnessBytes))
    return error;
  Expected<uint32_t> flags = readLibraryFlags(**library);
  if (!flags)
    return createFileError(archivePath, flags.takeError());

  std::vector<Descriptor> files;
  std::vector<std::string> arguments = {"-static", "--no-relax",
                                        "--whole-archive"};
  // The harness has no C library for the pool, and never starts one.
  if (target.isThreaded())
    arguments.emplace_back("--unresolved-symbols=ignore-all");
  auto add = [&](StringRef contents) {
    Error error = createMemoryFile(contents).moveInto(files.emplace_back());
    arguments.push_back(files.back().getPath());
    return error;
  };
  if (Error error = add((*library)->getBuffer()))
    return error;
  // The objects of runtime/device that run beside the library.
  SmallVector<StringRef> stems = {"Harness"};
  if (board.isBareMetal())
    append_values(stems, "board", board.startup);
  for (StringRef stem : stems) {
    const StringRef object =
        getDeviceFile((board.family + "-" + stem + ".o").str());
    if (object.empty())
      return make_error<Unavailable>("there is no " + stem + " for " +
                                     target.name + " in QEMU");
    if (Error error = add(copyWithElfFlags(object, *flags)))
      return error;
  }
  Expected<StandIn> standIn = StandIn::of(target);
  if (!standIn)
    return standIn.takeError();
  if (!standIn->object.empty())
    if (Error error = add(copyWithElfFlags(standIn->object, *flags)))
      return error;
  arguments.emplace_back("-T");
  if (Error error =
          add(formatv(script, board.flash.origin, board.memory.origin,
                      files.front().getPath(), stackBytes, workspaceBytes)
                  .str()))
    return error;

  auto elf = linkElf(arguments);
  if (!elf)
    return createStringError("cannot link the library for QEMU: " +
                             toString(elf.takeError()));
  Image image;
  if (Error error = createMemoryFile((*elf)->getBuffer()).moveInto(image.file))
    return error;
  if (Error error = image.readSymbols((*elf)->getBuffer()))
    return error;
  return image;
}

Error Image::readSymbols(StringRef elf) {
  auto parsed = object::ObjectFile::createELFObjectFile({elf, "image"});
  if (!parsed)
    return parsed.takeError();
  for (object::ELFSymbolRef symbol : (*parsed)->symbols()) {
    // lld has just written these.
    const bool isThumb =
        cantFail(symbol.getFlags()) & object::SymbolRef::SF_Thumb;
    symbols[cantFail(symbol.getName()).str()] = {
        cantFail(symbol.getAddress()) | (isThumb ? 1 : 0), symbol.getSize()};
  }
  return Error::success();
}

Expected<uint64_t> Image::lookup(const Twine &symbol) const {
  const auto found = symbols.find(symbol.str());
  if (found == symbols.end())
    return createStringError("the library does not define " + symbol);
  return found->second.origin;
}

std::string Image::describe(uint64_t address) const {
  for (const auto &[name, extent] : symbols)
    if (address - (extent.origin & ~uint64_t{1}) < extent.bytes)
      return formatv("{0:x}, in {1}", address, name);
  return formatv("{0:x}", address);
}
