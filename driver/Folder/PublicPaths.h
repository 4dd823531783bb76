//===- PublicPaths.h - Names files without saying where they lie ----------===//

#ifndef PQ_DRIVER_FOLDER_PUBLICPATHS_H
#define PQ_DRIVER_FOLDER_PUBLICPATHS_H

#include "driver/Folder/Files.h"
#include "driver/Options/Options.h"

namespace pq::driver {

/// Whether a path that leads down from the real folder `top` could spell out an
/// absolute one, or the user's home.
bool isTooHigh(const Path &top);

/// Also of a path that ends with a slash.
std::string getLastName(const Path &path);

/// What plans and reports call one of the inputs: the path as it was typed, if
/// that only leads down from the working folder, and otherwise its last name.
std::string getPublicName(const Aliases &aliases, const std::string &path);

/// Puts those names in place of the inputs' paths in a message.
std::string hidePaths(const ModelOptions &options, std::string text);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_PUBLICPATHS_H
