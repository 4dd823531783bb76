//===- PublicPaths.h - Names files without saying where they lie ----------===//

#ifndef PQ_DRIVER_FOLDER_PUBLICPATHS_H
#define PQ_DRIVER_FOLDER_PUBLICPATHS_H

#include "driver/Folder/Files.h"
#include "driver/Options/Options.h"

namespace pq::driver {

/// Whether `top` is the root or lies above the user's home. A path relative to
/// it would give away where a file lies.
bool isTooHigh(const Path &top);

/// Also of a path that ends with a slash.
std::string getLastName(const Path &path);

/// What plans and reports call one of the inputs: the path as it was typed, if
/// that only leads down from the working folder, and otherwise its last name.
std::string getPublicName(const std::string &path);

/// The same for the model, unless it has an alias.
std::string getModelName(const CommonOptions &options);

/// Puts those names in place of the inputs' paths in a message.
std::string hidePaths(const ModelOptions &options, std::string text);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_PUBLICPATHS_H
