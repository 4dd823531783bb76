//===- ReadNpz.cpp - Reads an .npz file -----------------------------------===//

#include "data/Messages.h"
#include "data/Numpy/NpyArray.h"
#include "data/Numpy/ReadNumpy.h"
#include "data/Numpy/Zip.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
struct MemberStream {
  Error operator()(MutableArrayRef<char> buffer) {
    Expected<uint64_t> count = readUpTo(buffer);
    if (!count)
      return count.takeError();
    return *count == buffer.size() ? Error::success()
                                   : createStringError("it is truncated");
  }

  /// Reads to the end, where libzip checks the CRC, but not far beyond `bytes`.
  Error verify(uint64_t bytes) {
    std::vector<char> buffer(1 << 16);
    uint64_t total = 0;
    for (uint64_t count = 1; count != 0 && total <= bytes; total += count)
      if (Error error = readUpTo(buffer).moveInto(count))
        return error;
    if (total == bytes)
      return Error::success();
    return createStringError("it does not unpack to the " + Twine(bytes) +
                             " bytes that the archive declares");
  }

  Expected<uint64_t> readUpTo(MutableArrayRef<char> buffer) {
    zip_int64_t count = zip_fread(member.get(), buffer.data(), buffer.size());
    if (count < 0)
      return createStringError("it is damaged (" +
                               Twine(zip_file_strerror(member.get())) + ")");
    return count;
  }

  std::shared_ptr<zip_t> archive;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member;
};
} // namespace

static Expected<MemberStream> openMember(const std::shared_ptr<zip_t> &archive,
                                         int64_t index) {
  zip_file_t *member = zip_fopen_index(archive.get(), index, 0);
  if (!member)
    return createStringError("it cannot be unpacked (" +
                             Twine(zip_strerror(archive.get())) + ")");
  return MemberStream{archive, {member, zip_fclose}};
}

namespace {
/// Only its header is unpacked until its shape has been accepted.
class MemberArray final : public NpyArray {
public:
  MemberArray(StringRef name, const std::shared_ptr<zip_t> &archive,
              int64_t index, uint64_t bytes)
      : NpyArray(
            name.str(),
            [=]() -> StreamOrError { return openMember(archive, index); },
            bytes),
        archive(archive), index(index), bytes(bytes) {}

  StreamOrError open() const override {
    if (!isVerified) {
      auto member = openMember(archive, index);
      if (!member)
        return member.takeError();
      if (Error error = member->verify(bytes))
        return addContext(describeArray(getName()), std::move(error));
      isVerified = true;
    }
    return NpyArray::open();
  }

private:
  std::shared_ptr<zip_t> archive;
  int64_t index;
  uint64_t bytes;
  mutable bool isVerified = false;
};
} // namespace

Expected<ArrayList> eval::readNpz(const std::string &path) {
  // No CRC covers the names, so their two copies are compared.
  Expected<ZipArchive> opened = openZip(path, ZIP_RDONLY | ZIP_CHECKCONS);
  if (!opened)
    return createStringError("the .npz file is truncated or damaged (" +
                             toString(opened.takeError()) + ")");
  std::shared_ptr<zip_t> archive = std::move(*opened);

  ArrayList arrays;
  StringSet<> names;
  for (int64_t i = 0, end = zip_get_num_entries(archive.get(), 0); i < end;
       ++i) {
    zip_stat_t entry;
    if (zip_stat_index(archive.get(), i, 0, &entry) != 0)
      return createStringError("the .npz file is damaged (" +
                               Twine(zip_strerror(archive.get())) + ")");
    StringRef name = entry.name;
    // The Finder gives each file that it zips a second member, for its
    // attributes.
    if (!name.consume_back(".npy") || name.starts_with("__MACOSX/"))
      continue;
    if (!names.insert(name).second)
      return createStringError("it holds " + describeArray(name) + " twice");
    arrays.push_back(
        std::make_shared<MemberArray>(name, archive, i, entry.size));
  }
  if (zip_name_locate(archive.get(), "xl/workbook.xml", 0) >= 0)
    return createStringError("it is a workbook; save the sheet as CSV");
  if (arrays.empty())
    return createStringError("the archive holds no .npy arrays");
  return arrays;
}
