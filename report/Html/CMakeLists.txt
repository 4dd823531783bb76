find_file(PQ_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js
  DOC "Chart.js 3, from Debian's libjs-chart.js" NO_DEFAULT_PATH REQUIRED)

set(page_files
  page.html build.html sweep.html page.css Chart.js.LICENSE
  accuracy.js build.js charts.js memory.js sweep.js tables.js tensors.js text.js)
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/Page/)
list(APPEND page_files ${PQ_CHART_JS})

add_custom_command(
  OUTPUT PageFiles.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=PageFiles.cpp "-DFILES=${page_files}"
          -DHEADER=report/Html/PageFiles.h -DFUNCTION=pq::getPageFile
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

pq_add_library(PQHtml
  Magnitudes.cpp
  Page.cpp
  Verdict.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/PageFiles.cpp
  LINK PQReport)
