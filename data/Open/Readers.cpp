//===- Readers.cpp - Tells the forms of data apart ------------------------===//

#include "data/Open/Readers.h"

#include "data/Images/Picture.h"
#include "data/Images/ReadImages.h"
#include "data/Numpy/NpyHeader.h"
#include "data/Numpy/ReadNumpy.h"
#include "data/Table/ReadTable.h"
#include "data/Text/TextFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

Expected<FileKind> eval::identifyFile(const std::string &path) {
  sys::fs::file_status status;
  if (std::error_code code = sys::fs::status(path, status))
    return errorCodeToError(code);
  if (sys::fs::is_directory(status))
    return createStringError("expected a file, but this is a folder");
  if (!sys::fs::is_regular_file(status))
    return createStringError(
        "data is read more than once, so it cannot be a pipe or a device");
  if (status.getSize() == 0)
    return createStringError("the file is empty");

  Expected<TextFile> file = TextFile::open(path);
  if (!file)
    return file.takeError();
  // Damaged text is reported when it is read.
  const StringRef start =
      expectedToOptional(file->read()).value_or("").take_front(512);
  if (start.starts_with(npyMagic))
    return FileKind::Npy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6"))
    return FileKind::Npz;
  auto isControl = [](unsigned char c) {
    return c < ' ' && !isSpace(static_cast<char>(c));
  };
  return any_of(start, isControl) ? FileKind::Other : FileKind::Text;
}

static Expected<ArrayList> readFolder(const std::string &path,
                                      const ReadRequest &request) {
  Expected<std::vector<FolderEntry>> entries = listFolder(path);
  if (!entries)
    return entries.takeError();
  if (auto sets = readTestDataSets(path, *entries, request))
    return std::move(*sets);
  Expected<std::vector<SampleBatch>> batches =
      findNumpyBatches(path, *entries, request);
  if (!batches)
    return batches.takeError();
  if (batches->empty())
    return readImages(path, request);
  // Either kind may be a stray among the other: a mean, or a plot.
  const size_t pictures = countPictures(path);
  if (pictures > batches->size())
    return readImages(path, request);
  if (pictures != 0)
    request.warn("only its arrays are read, and not its pictures");
  return joinBatches(std::move(*batches), request);
}

Expected<ArrayList> eval::readArrays(const std::string &path,
                                     const ReadRequest &request) {
  if (sys::fs::is_directory(path))
    return readFolder(path, request);
  Expected<FileKind> kind = identifyFile(path);
  if (!kind)
    return kind.takeError();
  if (*kind == FileKind::Npy)
    return readNpy(path);
  if (*kind == FileKind::Npz)
    return readNpz(path);

  if (expectedToOptional(isPictureFile(path)).value_or(false))
    return readImages(path, request);

  const std::string name = StringRef(path).lower();
  if (name.ends_with(".npy") || name.ends_with(".npz"))
    return createStringError(
        "not an .npy or .npz file; write it with numpy.save or numpy.savez");
  // A protocol buffer has no mark of its own.
  if (name.ends_with(".pb"))
    return readTensorProto(path, request);
  if (*kind == FileKind::Text)
    return readTable(path, request);
  return createStringError("not an .npy, .npz or .pb file, a picture, "
                           "nor a table as text, such as CSV in UTF-8");
}
