//===- NumpyFolder.cpp - Finds the samples in a folder of arrays ----------===//

#include "data/Arrays/Matching.h"
#include "data/Messages.h"
#include "data/Numpy/ReadNumpy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
struct NamedFile {
  /// Within the folder.
  std::string path;
  /// The input that it feeds, or the labels; empty if its name does not say.
  std::string array;
  /// What the files of one part have in common.
  std::string key;
};
} // namespace

/// Removes `name` from either end of `stem`, with the mark that sets it off.
static bool consumeName(StringRef &stem, StringRef name) {
  auto isMark = [](char c) { return StringRef("_-./ ").contains(c); };
  if (stem == name)
    stem = "";
  else if (stem.starts_with(name) && isMark(stem[name.size()]))
    stem = stem.drop_front(name.size() + 1);
  else if (stem.ends_with(name) && isMark(stem.drop_back(name.size()).back()))
    stem = stem.drop_back(name.size() + 1);
  else
    return false;
  return true;
}

/// Reads "mask.npy", "mask/7.npy", "7/mask.npy", "mask_7.npy" or "7_mask.npy".
/// The longest of `names` wins.
static NamedFile readName(const std::string &path,
                          ArrayRef<std::string> names) {
  const StringRef stem = StringRef(path).rsplit('.').first;
  NamedFile file{path, "", stem.str()};
  for (const std::string &name : names)
    if (StringRef key = stem;
        name.size() > file.array.size() && consumeName(key, name))
      file = {path, name, key.str()};
  return file;
}

static Expected<std::vector<NamedFile>>
findNpyFiles(const std::string &folder, ArrayRef<FolderEntry> entries,
             const ReadRequest &request) {
  std::vector<std::string> names = {labelsName.str()};
  for (const importer::DeclaredInput &input : request.inputs)
    names.push_back(input.name);
  const std::vector<importer::DeclaredInput> sampled =
      request.getSampledInputs();

  std::vector<NamedFile> top, nested;
  for (const FolderEntry &entry : entries) {
    if (isFileWith(entry, ".npy"))
      top.push_back(readName(entry.name, names));
    if (!entry.isFolder)
      continue;
    auto inner = listFolder(folder + "/" + entry.name);
    if (!inner)
      return addContext(entry.name, inner.takeError());
    for (const FolderEntry &file : *inner)
      if (isFileWith(file, ".npy"))
        nested.push_back(readName(entry.name + "/" + file.name, names));
  }
  // These are the labels of the whole folder.
  if (!request.hasInput(labelsName))
    erase_if(top, [](const NamedFile &file) {
      return file.array == labelsName && file.key.empty();
    });
  if (sampled.size() == 1)
    for (NamedFile &file : top)
      if (file.array.empty())
        file.array = sampled.front().name;

  // Beside samples, a subfolder with some other name is no part of the data.
  auto isSample = [](const NamedFile &file) {
    return !file.array.empty() && file.array != labelsName;
  };
  const bool topHasSamples = any_of(top, isSample);
  for (NamedFile &file : nested)
    if (!topHasSamples || file.path.starts_with(file.array + "/"))
      top.push_back(std::move(file));
  return top;
}

static SampleBatch makeBatch(const std::string &folder,
                             std::vector<NamedFile> files) {
  auto load = [folder, files]() -> Expected<ArrayList> {
    ArrayList arrays;
    for (const NamedFile &file : files) {
      Expected<ArrayList> one = readNpy(folder + "/" + file.path, file.array);
      if (!one)
        return &file == &files.front() ? one.takeError()
                                       : addContext(file.path, one.takeError());
      arrays.push_back(one->front());
    }
    return arrays;
  };
  return {files.front().path, load};
}

static Expected<std::vector<SampleBatch>>
groupFiles(const std::string &folder, ArrayRef<NamedFile> files) {
  std::map<std::string, std::vector<NamedFile>> groups;
  for (const NamedFile &file : files) {
    if (file.array.empty())
      continue;
    std::vector<NamedFile> &group = groups[file.key];
    for (const NamedFile &other : group)
      if (other.array == file.array)
        return createStringError(
            formatv("{0} and {1} both seem to hold '{2}' of one sample",
                    other.path, file.path, file.array));
    group.push_back(file);
  }
  std::vector<SampleBatch> batches;
  for (auto &[key, group] : groups) {
    std::ranges::partition(
        group, [](const NamedFile &file) { return file.array != labelsName; });
    batches.push_back(makeBatch(folder, std::move(group)));
  }
  std::ranges::sort(batches, {}, &SampleBatch::name);
  return batches;
}

static void warnOfUnpaddedNumbers(ArrayRef<SampleBatch> batches,
                                  const ReadRequest &request) {
  auto first =
      adjacent_find(batches, [](const SampleBatch &a, const SampleBatch &b) {
        auto hasSameWords =
            equal(make_filter_range(a.name, std::not_fn(isDigit)),
                  make_filter_range(b.name, std::not_fn(isDigit)));
        return hasSameWords && StringRef(a.name).compare_numeric(b.name) > 0;
      });
  if (first != batches.end())
    request.warn("files are read in name order; pad their numbers with zeros "
                 "if their order matters\n" +
                 first->name + " comes before " + std::next(first)->name);
}

Expected<std::vector<SampleBatch>>
eval::findNumpyBatches(const std::string &folder, ArrayRef<FolderEntry> entries,
                       const ReadRequest &request) {
  auto files = findNpyFiles(folder, entries, request);
  if (!files)
    return files.takeError();
  Expected<std::vector<SampleBatch>> batches = groupFiles(folder, *files);
  if (!batches)
    return batches;

  const bool hasNpyFiles = !batches->empty();
  for (const FolderEntry &entry : entries) {
    if (!isFileWith(entry, ".npz"))
      continue;
    if (hasNpyFiles) {
      request.warn("only its .npy files are read, and not " + entry.name);
      break;
    }
    batches->push_back({entry.name, [path = folder + "/" + entry.name] {
                          return readNpz(path);
                        }});
  }
  if (batches->empty() && !files->empty())
    return createStringError(
        formatv("it is unclear which input {0} feeds; name each file, or its "
                "subfolder, after its input, as in '{1}/000.npy'",
                files->front().path, request.getSampledInputs().front().name));
  warnOfUnpaddedNumbers(*batches, request);
  return batches;
}
