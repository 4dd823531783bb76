//===- DataLoader.cpp - Opens a command's data ----------------------------===//

// preprocessing ===//

#include "driver/Model/DataLoader.h"

#include "data/Images/Preprocessing.h"
#include "data/Messages.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using eval::PreprocessingOptions;

static bool namesAny(const PreprocessingOptions &options,
                     ArrayRef<const char *> names) {
  return any_of(names,
                [&](const char *name) { return options.contains(name); });
}

DataLoader::DataLoader(const CommonOptions &command,
                       PreprocessingOptions recorded, const Listener &listener)
    : command(command), named(command.data.preprocessing),
      recorded(std::move(recorded)), options(named), listener(listener) {
  // A resize and a crop make sense only as a pair.
  const bool reframes = namesAny(options, {"resize", "crop"});
  const bool hasPreset = options.contains("preprocess");
  for (const auto &[name, value] : this->recorded)
    if (name == "layout" ||
        !(hasPreset || (reframes && (name == "resize" || name == "crop"))))
      options.emplace(name, value);
}

Expected<eval::Dataset> DataLoader::open(const std::string &path,
                                         eval::ReadRequest request) {
  request.options.preprocessing = options;
  request.warn = listener.warning;
  request.note = listener.note;
  const auto given = command.arrays.find(path);
  Expected<eval::Dataset> data = eval::Dataset::open(
      path, std::move(request),
      given == command.arrays.end() ? eval::ArrayList() : given->second);
  if (data && data->getPreprocessing() && !std::exchange(isSettled, true))
    settle(*data->getPreprocessing());
  return data;
}

void DataLoader::settle(const eval::Preprocessing &steps) {
  const bool guessesValues =
      !namesAny(options, {"preprocess", "scale", "mean", "std"}) &&
      steps.scale != 1.0;
  listener.note("preprocessing: " + steps.describe());
  if (options.empty() || guessesValues)
    listener.warning(
        Twine(options.empty() ? "no preprocessing was named"
                              : "no --scale, --mean or --std was named") +
        ", so that is a guess. Give what the model was trained with: "
        "--preprocess imagenet, or --resize, --crop, --scale, --mean, --std "
        "and --channel-order");
  options = steps.getOptions();
  if (named.empty())
    return;
  SmallVector<std::string> changed;
  for (const auto &[name, value] : recorded)
    if (auto used = options.find(name);
        used != options.end() && used->second != value)
      changed.push_back(formatv("--{0} {1}", name, value));
  if (!changed.empty())
    listener.warning("that differs from the plan, which has " +
                     join(changed, " "));
}

Error DataLoader::checkUsed() const {
  if (isSettled || named.empty())
    return Error::success();
  return createStringError(
      "--" + named.begin()->first +
      " is for JPEG and PNG pictures, and none are given; other data goes to "
      "the model as it is");
}

Expected<std::string>
driver::describePreprocessing(const PreprocessingOptions &options) {
  if (options.empty())
    return "";
  Expected<eval::Preprocessing> steps = eval::Preprocessing::parse(options);
  if (!steps)
    return eval::addContext("model.preprocessing", steps.takeError());
  return steps->describe();
}
