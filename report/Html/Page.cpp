//===- Page.cpp - A report as one page that needs no other file -----------===//

#include "report/Html/Page.h"

#include "report/Html/PageFiles.h"
#include "report/Json.h"
#include "report/Text.h"
#include "report/Verdict.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace pq::report;

using quantizer::TensorPlan;

static Json describe(const Magnitudes &magnitudes) {
  if (magnitudes.values == 0)
    return nullptr;
  const int first =
      magnitudes.bins.empty() ? 0 : magnitudes.bins.begin()->first;
  std::vector<int64_t> counts;
  for (const auto &[bin, count] : magnitudes.bins) {
    counts.resize(bin - first);
    counts.push_back(count);
  }
  return {{"values", magnitudes.values},
          {"zeros", magnitudes.zeros},
          {"non_finite", magnitudes.nonFinite},
          {"clipped", magnitudes.clipped},
          {"first_bin", first},
          {"counts", counts}};
}

static Json describe(const quantizer::Assignment &assignment) {
  const auto [least, most] = std::ranges::minmax(assignment.scales);
  return {{"width", assignment.format.width},   {"es", assignment.format.es},
          {"scales", assignment.scales.size()}, {"scale_range", {least, most}},
          {"shifts", assignment.shifts.size()}, {"offset", assignment.offset}};
}

static Json describe(const TensorDetails &tensor) {
  const TensorPlan &plan = *tensor.plan;
  const std::optional<quantizer::Assignment> &posit = plan.assignment;
  return {{"name", plan.name},
          {"kind", toString(plan.kind).str()},
          {"layer", tensor.layer},
          {"shape", plan.shape},
          {"format", posit ? quantizer::toString(posit->format)
                           : getInfo(DataType::Float32).name.str()},
          {"posit", posit ? describe(*posit) : Json()},
          {"expected_db", orNull(plan.expectedDb)},
          {"note", plan.note},
          {"histogram", describe(tensor.magnitudes)}};
}

static Json describe(const LayerDetails &details) {
  const Layer &layer = details.layer;
  return {{"name", layer.tensor.name},
          {"nodes", layer.nodes},
          {"format", layer.getFormatName()},
          {"multiply_adds", details.multiplyAdds},
          {"weight_bytes", details.weightBytes},
          {"code_bytes", details.codeBytes}};
}

static Json describe(const codegen::ArenaBuffer &buffer) {
  return {{"offset", buffer.offset},
          {"bytes", buffer.bytes},
          {"first", buffer.first},
          {"last", buffer.last},
          {"scratch", buffer.isScratch}};
}

/// Spells names as the terminal does, so that no byte of one is lost or unseen.
static void makeStringsPrintable(Json &document) {
  if (document.is_string())
    document = makePrintable(document.get_ref<const std::string &>());
  else if (document.is_structured())
    for (Json &part : document)
      makeStringsPrintable(part);
}

/// With no '<', nothing can end the script element or start a comment in it.
static std::string formatForScript(Json data) {
  makeStringsPrintable(data);
  return join(split(data.dump(-1, ' ', /*ensure_ascii=*/false,
                              Json::error_handler_t::replace),
                    '<'),
              "\\u003c");
}

static std::string escape(StringRef text) {
  std::string escaped;
  raw_string_ostream stream(escaped);
  printHTMLEscaped(makePrintable(text), stream);
  return escaped;
}

static std::string formatReasons(const Verdict &verdict) {
  std::string html;
  for (const std::string &paragraph : verdict.paragraphs)
    if (!paragraph.empty())
      html += "<p>" + escape(paragraph) + "</p>\n";
  if (!verdict.options.empty())
    html += "<pre id=\"options\">" + escape(verdict.options) + "</pre>\n";
  return html;
}

using Fields = StringMap<std::string>;

/// Replaces each {{NAME}} by a field, or else by the embedded file of that
/// name. Only markup of our own is searched for more.
static std::string expand(StringRef markup, const Fields &fields) {
  std::string page;
  while (!markup.empty()) {
    const auto [before, rest] = markup.split("{{");
    const auto [name, after] = rest.split("}}");
    page += before;
    if (fields.contains(name))
      page += fields.at(name);
    else
      page += getPageFile(name);
    markup = after;
  }
  return page;
}

static std::string formatPage(StringRef body, StringRef title,
                              const Verdict &verdict, Json data) {
  constexpr std::array tones = {"good", "unsure", "bad"};
  return expand(getPageFile("page.html"),
                {{"title", escape(title)},
                 {"tone", tones.at(static_cast<size_t>(verdict.tone))},
                 {"headline", escape(verdict.headline)},
                 {"reasons", formatReasons(verdict)},
                 {"rule", escape(verdict.rule)},
                 {"data", formatForScript(std::move(data))},
                 {"body", expand(getPageFile(body), {})}});
}

std::string report::formatHtml(const Report &report, const Details &details) {
  return formatPage("build.html", report.name + " for " + report.target,
                    reachVerdict(report),
                    {{"report", toJson(report)},
                     {"warnings", details.warnings},
                     {"layers", toJsonArray(details.layers, describe)},
                     {"buffers", toJsonArray(details.buffers, describe)},
                     {"tensors", toJsonArray(details.tensors, describe)},
                     {"histograms",
                      {{"bins_per_octave", Magnitudes::binsPerOctave},
                       {"data", getName(report.dataRole)},
                       {"samples", details.samples},
                       {"why_no_samples", details.whyNoSamples}}}});
}

std::string report::formatHtml(const SweepReport &report,
                               ArrayRef<std::string> warnings) {
  return formatPage("sweep.html",
                    ("Formats of " + sys::path::filename(report.modelPath) +
                     " for " + report.target)
                        .str(),
                    reachVerdict(report),
                    {{"report", toJson(report)}, {"warnings", warnings.vec()}});
}
