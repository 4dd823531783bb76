//===- ClassFolders.cpp - Labels from the folders that hold pictures ------===//

#include "data/Images/PictureList.h"

#include "data/ClassOutputs.h"
#include "data/Labels/Labels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// Classes by the names of their folders.
using ClassMap = std::map<std::string, int64_t>;

static constexpr StringLiteral advice =
    "list the model's classes, in order, with --classes FILE";

static std::string getFolder(StringRef picture) {
  return picture.split('/').first.str();
}

static std::string summarize(const ClassMap &map) {
  constexpr size_t shown = 4;
  SmallVector<std::string> entries;
  for (const auto &[folder, label] : map)
    entries.push_back(formatv("'{0}' is {1}", folder, label));
  if (entries.size() > shown) {
    entries.erase(entries.begin() + shown - 1, entries.end() - 1);
    entries.insert(entries.end() - 1, "...");
  }
  return join(entries, ", ");
}

static Expected<ClassMap> mapByList(const PictureList &list,
                                    const std::string &classesPath) {
  Expected<ClassNames> names = ClassNames::read(classesPath);
  if (!names)
    return names.takeError();
  ClassMap map;
  for (const std::string &picture : list.pictures) {
    const std::string folder = getFolder(picture);
    if (map.contains(folder))
      continue;
    const std::optional<int64_t> label = names->find(folder);
    if (!label)
      return createStringError(
          formatv("the folder '{0}' is not the name of one class in {1}",
                  folder, classesPath));
    map[folder] = *label;
  }
  return map;
}

/// Empty unless every name is a number.
static ClassMap mapByNumber(ArrayRef<std::string> folders) {
  ClassMap map;
  for (const std::string &folder : folders)
    if (!all_of(folder, isDigit) || !to_integer(folder, map[folder], 10))
      return {};
  return map;
}

static ClassMap mapByOrder(ArrayRef<std::string> folders) {
  ClassMap map;
  for (auto [index, folder] : enumerate(folders))
    map[folder] = index;
  return map;
}

/// It is 0 for a model that gives only the class, and absent for one that gives
/// none.
static std::optional<int64_t> countClasses(ArrayRef<TensorSpec> outputs,
                                           const StateNames &states) {
  std::optional<int64_t> classes;
  for (const TensorSpec &output : outputs) {
    if (is_contained(make_second_range(states), output.name))
      continue;
    if (isRowOfScores(output))
      return output.getNumElements();
    if (isClassNumber(output))
      classes = 0;
  }
  return classes;
}

/// An error says why the classes are not known.
static Expected<ClassMap> inferMap(const PictureList &list, int64_t classes,
                                   const ReadRequest &request) {
  const bool isComplete = std::ssize(list.folders) == classes;
  const ClassMap byOrder = mapByOrder(list.folders);
  const ClassMap byNumber = mapByNumber(list.folders);
  if (byNumber.empty()) {
    if (classes == 0)
      return createStringError("the model does not show how many classes it "
                               "has");
    if (!isComplete)
      return createStringError(
          formatv("the model has {0} classes, but the number of folders is {1}",
                  classes, list.folders.size()));
    request.note("the folders are the classes, in name order: " +
                 summarize(byOrder));
    return byOrder;
  }
  for (const auto &[folder, label] : byNumber)
    if (classes != 0 && label >= classes)
      return createStringError(
          formatv("one is named '{0}', but the model's classes are 0 to {1}",
                  folder, classes - 1));
  if (isComplete && byNumber != byOrder)
    request.warn("each folder's name is taken as its class number. If the "
                 "model was trained on them in name order, where 10 comes "
                 "before 2, " +
                 advice);
  else
    request.note("each folder's name is its class number");
  return byNumber;
}

Expected<std::vector<int64_t>> eval::labelByFolder(const PictureList &list,
                                                   ArrayRef<TensorSpec> outputs,
                                                   const ReadRequest &request) {
  auto isLoose = [](StringRef picture) { return !picture.contains('/'); };
  std::vector<int64_t> labels;
  const std::optional<int64_t> classes = countClasses(outputs, request.states);
  if (!classes || all_of(list.pictures, isLoose))
    return labels;
  auto giveUp = [&](const Twine &reason) {
    request.warn("the folders are not used as labels: " + reason);
    return labels;
  };
  if (auto loose = find_if(list.pictures, isLoose);
      loose != list.pictures.end())
    return giveUp("'" + *loose + "' is in none of them");

  const std::string &classesPath = request.options.classesPath;
  Expected<ClassMap> map = classesPath.empty()
                               ? inferMap(list, *classes, request)
                               : mapByList(list, classesPath);
  if (!map && classesPath.empty())
    return giveUp(toString(map.takeError()) + "; " + advice);
  if (!map)
    return map.takeError();
  for (const std::string &picture : list.pictures)
    labels.push_back(map->at(getFolder(picture)));
  return labels;
}
