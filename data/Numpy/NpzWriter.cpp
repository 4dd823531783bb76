//===- NpzWriter.cpp - Writes a model's outputs as an .npz file -----------===//

#include "data/Numpy/NpzWriter.h"

#include "data/Elements.h"
#include "data/Messages.h"
#include "data/Numpy/NpyHeader.h"
#include "data/Numpy/Zip.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Signals.h"

#include <cstdlib>
#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr StringLiteral memberSuffix = ".npy";

namespace {
/// The stretch of the spool that holds one array in .npy format.
struct Member {
  size_t tensorIndex;
  /// One sample, in the type that is written.
  TensorSpec stored;
  std::string header;
  int64_t offset;

  int64_t getSampleOffset(int64_t sample) const {
    return offset + std::ssize(header) + sample * stored.getBytes();
  }
};

/// A file that is removed on destruction and on a signal. LLVM's TempFile would
/// take a '%' in the user's path for a placeholder.
class Spool {
public:
  Spool(std::string path, int descriptor)
      : path(std::move(path)), descriptor(descriptor) {
    sys::RemoveFileOnSignal(this->path);
  }
  Spool(const Spool &) = delete;
  Spool &operator=(const Spool &) = delete;

  ~Spool() {
    close(descriptor);
    unlink(path.c_str());
    sys::DontRemoveFileOnSignal(path);
  }

  const std::string &getPath() const { return path; }

  Error writeAt(int64_t offset, ArrayRef<char> bytes) const {
    while (!bytes.empty()) {
      ssize_t count = pwrite(descriptor, bytes.data(), bytes.size(), offset);
      if (count < 0)
        return errorCodeToError(errnoAsErrorCode());
      offset += count;
      bytes = bytes.drop_front(count);
    }
    return Error::success();
  }

private:
  std::string path;
  int descriptor;
};

/// A zip archive is written one member after another, but samples arrive with
/// all members at once, so they are laid out in a temporary file first.
class SpoolingWriter final : public NpzWriter {
public:
  SpoolingWriter(StringRef path, ArrayRef<TensorSpec> tensors,
                 std::optional<int64_t> samples, std::unique_ptr<Spool> spool)
      : path(path), tensors(tensors), samples(samples.value_or(1)),
        hasSampleAxis(samples), spool(std::move(spool)) {
    StringSet<> names;
    for (auto [i, tensor] : enumerate(tensors))
      // A model may list one output twice.
      if (names.insert(tensor.name).second)
        addMember(i, tensor);
  }

  Error append(ArrayRef<std::vector<char>> values) override {
    return addContext("cannot write " + path, spoolSample(values));
  }

  Error finish() override {
    return addContext("cannot write " + path, writeArchive());
  }

private:
  void addMember(size_t index, TensorSpec tensor) {
    if (tensor.type == DataType::BFloat16)
      tensor.type = DataType::Float32;
    std::vector<int64_t> shape(hasSampleAxis ? 1 : 0, samples);
    append_range(shape, tensor.shape);
    int64_t offset =
        members.empty() ? 0 : members.back().getSampleOffset(samples);
    members.push_back(
        {index, tensor, formatNpyHeader(tensor.type, shape), offset});
  }

  Error spoolSample(ArrayRef<std::vector<char>> values) {
    auto isWhole = [](const TensorSpec &tensor, ArrayRef<char> bytes) {
      return tensor.getBytes() == std::ssize(bytes);
    };
    if (!all_of_zip(tensors, values, isWhole))
      return createStringError("a sample does not fit the arrays");
    std::vector<char> bytes;
    for (const Member &member : members) {
      if (Error error = convertElements(tensors[member.tensorIndex].type,
                                        values[member.tensorIndex],
                                        member.stored.type, bytes))
        return error;
      if (Error error = spool->writeAt(member.getSampleOffset(appended), bytes))
        return error;
    }
    ++appended;
    return Error::success();
  }

  Error addToArchive(zip_t *archive, const Member &member) const {
    if (Error error = spool->writeAt(
            member.offset, {member.header.data(), member.header.size()}))
      return error;
    std::unique_ptr<zip_source_t, decltype(&zip_source_free)> source(
        zip_source_file(archive, spool->getPath().c_str(), member.offset,
                        member.getSampleOffset(samples) - member.offset),
        zip_source_free);
    std::string name = member.stored.name + memberSuffix.str();
    zip_int64_t index =
        source ? zip_file_add(archive, name.c_str(), source.get(), 0) : -1;
    if (index < 0)
      return createStringError(Twine(zip_strerror(archive)));
    std::ignore = source.release();
    // libzip takes a name with control characters for CP437, which NumPy reads
    // back unchanged only if it is ASCII.
    if (!isASCII(name) &&
        name != zip_get_name(archive, index, ZIP_FL_ENC_GUESS))
      return createStringError(
          "an output's name is not text that an .npz file can hold");

    // The first day of 1980: equal outputs make equal files.
    constexpr zip_uint16_t fixedDate = (1 << 5) | 1;
    if (zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0 ||
        zip_file_set_dostime(archive, index, 0, fixedDate, 0) != 0)
      return createStringError(Twine(zip_strerror(archive)));
    return Error::success();
  }

  Error writeArchive() {
    if (appended != samples)
      return createStringError(
          formatv("expected {0} samples, but got {1}", samples, appended));
    Expected<ZipArchive> archive = openZip(path, ZIP_CREATE | ZIP_TRUNCATE);
    if (!archive)
      return archive.takeError();
    for (const Member &member : members)
      if (Error error = addToArchive(archive->get(), member))
        return error;
    // libzip writes a temporary file and renames it.
    if (zip_close(archive->get()) != 0)
      return createStringError(Twine(zip_strerror(archive->get())));
    std::ignore = archive->release();
    return Error::success();
  }

  std::string path;
  std::vector<TensorSpec> tensors;
  int64_t samples;
  bool hasSampleAxis;
  std::unique_ptr<Spool> spool;
  std::vector<Member> members;
  int64_t appended = 0;
};
} // namespace

static Expected<std::unique_ptr<Spool>>
createSpool(StringRef path, ArrayRef<TensorSpec> tensors) {
  if (sys::fs::exists(path) && !sys::fs::is_regular_file(path))
    return createStringError("it exists and is not a regular file");
  for (auto [i, tensor] : enumerate(tensors))
    if (StringRef(tensor.name).contains('\0') ||
        tensor.name.size() + memberSuffix.size() > UINT16_MAX)
      return createStringError(
          formatv("the name of output {0} holds a NUL or is over 64 KiB long, "
                  "which an .npz file does not allow",
                  i));
  // Beside the result, since the temporary folder may be kept in memory.
  std::string spoolPath = (path + ".XXXXXX").str();
  int descriptor = mkstemp(spoolPath.data());
  if (descriptor < 0)
    return errorCodeToError(errnoAsErrorCode());
  return std::make_unique<Spool>(spoolPath, descriptor);
}

Expected<std::unique_ptr<NpzWriter>>
NpzWriter::create(StringRef path, ArrayRef<TensorSpec> tensors,
                  std::optional<int64_t> samples) {
  Expected<std::unique_ptr<Spool>> spool = createSpool(path, tensors);
  if (!spool)
    return addContext("cannot write " + path, spool.takeError());
  return std::make_unique<SpoolingWriter>(path, tensors, samples,
                                          std::move(*spool));
}
