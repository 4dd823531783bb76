//===- PageFiles.h - The page's sources, inside the tool ------------------===//

#ifndef PQ_REPORT_HTML_PAGEFILES_H
#define PQ_REPORT_HTML_PAGEFILES_H

#include <string_view>

namespace pq {

/// The text of a file that CMakeLists.txt embeds, such as "page.css".
std::string_view getPageFile(std::string_view name);

} // namespace pq

#endif // PQ_REPORT_HTML_PAGEFILES_H
