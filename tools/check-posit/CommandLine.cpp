//===- CommandLine.cpp - Reads the arguments of check-posit ---------------===//

#include "tools/check-posit/CommandLine.h"

#include "quantizer/Plan/Request.h"

#include <CLI/CLI.hpp>

using namespace llvm;
using namespace pq;
using namespace pq::check;

using Command = Invocation::Command;
using Words = std::vector<std::string>;

/// Each storage width, each es, both ends of the range, and both sides of the
/// limits at which generated conversions turn from f32 to f64.
static constexpr std::array<PositFormat, 9> quickFormats = {{{3, 1},
                                                             {5, 3},
                                                             {8, 0},
                                                             {8, 2},
                                                             {16, 1},
                                                             {18, 3},
                                                             {22, 2},
                                                             {23, 0},
                                                             {32, 3}}};
static constexpr Coverage quickCoverage = {
    .pairWidth = 5, .codeWidth = 8, .samples = 300};

namespace {
/// The options as they were typed.
struct Arguments {
  Words formats;
  Words operations;
  Words engines;
  std::optional<std::string> rounding;
  std::optional<size_t> samples;
  uint64_t seed = Coverage().seed;
  bool quick = false;
};
} // namespace

static Words listOperations() {
  Words names;
  for (const Operation &operation : getOperations({8, 0}))
    names.push_back(operation.name);
  return names;
}

static Words listEngines() {
  Words names = {libraryEngineName.str()};
  for (const StringRef name : getLoweringNames())
    names.push_back(name.str());
  return names;
}

static void addRounding(CLI::App &app, Arguments &arguments,
                        const char *byDefault) {
  app.add_option("--rounding", arguments.rounding,
                 std::string("nearest or truncate (default: ") + byDefault +
                     ")")
      ->option_text("MODE");
}

static CLI::Option *addList(CLI::App &app, const char *name, Words &words,
                            const char *description) {
  return app.add_option(name, words, description)->allow_extra_args(false);
}

static void addSelection(CLI::App &app, Arguments &arguments) {
  addList(app, "--format", arguments.formats,
          "A posit (posit8e1), or a width for every es; may be repeated")
      ->option_text("F");
  addList(app, "--op", arguments.operations, "The operations, listed below")
      ->delimiter(',')
      ->option_text("A,B,...");
  app.add_flag("--quick", arguments.quick, "Fewer formats and fewer cases");
  app.add_option("--samples", arguments.samples,
                 "Random cases for each format and operation")
      ->check(CLI::Range(1, 100'000'000))
      ->option_text("N");
  app.add_option("--seed", arguments.seed, "Chooses the random cases")
      ->check(CLI::Range(int64_t{0}, INT64_MAX))
      ->option_text("N");
}

static Error checkNames(const Words &names, const Words &known,
                        StringRef noun) {
  for (const std::string &name : names)
    if (!is_contained(known, name))
      return createStringError("unknown " + noun + " '" + name + "'; the " +
                               noun + "s are " + join(known, ", "));
  return Error::success();
}

static Expected<std::vector<PositFormat>>
chooseFormats(const Arguments &arguments, ArrayRef<Rounding> roundings) {
  using quantizer::FormatRequest;
  std::vector<FormatRequest> requests;
  for (const std::string &text : arguments.formats) {
    if (Error error =
            FormatRequest::parse(text).moveInto(requests.emplace_back()))
      return error;
    if (requests.back().kind != FormatRequest::Kind::Posit)
      return createStringError("'" + text + "' is not a posit format");
  }
  auto isChosen = [&](PositFormat format) {
    if (requests.empty())
      return !arguments.quick || is_contained(quickFormats, format);
    return any_of(requests, [&](const FormatRequest &request) {
      return request.width == format.width &&
             request.es.value_or(format.es) == format.es;
    });
  };
  std::vector<PositFormat> formats;
  for (unsigned width = PositFormat::minWidth; width <= PositFormat::maxWidth;
       ++width)
    for (unsigned es = 0; es <= PositFormat::maxEs; ++es)
      for (const Rounding rounding : roundings)
        if (const PositFormat format{width, es};
            !format.whyInvalid() && isChosen(format))
          formats.push_back({width, es, rounding});
  return formats;
}

static Error interpret(const Arguments &arguments, Invocation &invocation) {
  if (arguments.rounding)
    if (Error error = quantizer::parseRounding(*arguments.rounding)
                          .moveInto(invocation.rounding))
      return error;
  SmallVector<Rounding> roundings = {invocation.rounding};
  if (!arguments.rounding && invocation.command == Command::Check)
    roundings.push_back(Rounding::Truncate);

  if (Error error =
          checkNames(arguments.operations, listOperations(), "operation"))
    return error;
  if (Error error = checkNames(arguments.engines, listEngines(), "engine"))
    return error;
  Selection &selection = invocation.selection;
  selection.operations = arguments.operations;
  if (selection.operations.empty() &&
      invocation.command == Command::WriteVectors)
    selection.operations = {"add", "sub", "mul", "div", "from_f32", "dot"};
  for (const std::string &name : listEngines())
    if (arguments.engines.empty() || is_contained(arguments.engines, name))
      selection.engines.push_back(name);
  if (arguments.quick)
    selection.coverage = quickCoverage;
  selection.coverage.samples =
      arguments.samples.value_or(selection.coverage.samples);
  selection.coverage.seed = arguments.seed;
  return chooseFormats(arguments, roundings).moveInto(selection.formats);
}

Expected<Invocation> check::parseCommandLine(int argc, char **argv) {
  Invocation invocation;
  Arguments arguments;
  CLI::App app("Checks posit arithmetic against exact arithmetic",
               "check-posit");
  app.require_subcommand(0, 1);
  app.footer("Operations: " + join(listOperations(), " ") +
             "\n\nEngines: " + join(listEngines(), " "));
  addSelection(app, arguments);
  addRounding(app, arguments, "both");
  addList(app, "--engine", arguments.engines, "The engines, listed below")
      ->delimiter(',')
      ->option_text("A,B,...");
  app.add_option("--threads", invocation.threads, "Default: one for each core")
      ->check(CLI::Range(1, 1024))
      ->option_text("N");
  app.add_flag("--json", invocation.json, "Print the summary as JSON");

  CLI::App &read = *app.add_subcommand("vectors", "Check a file of results");
  read.add_option("FILE", invocation.path,
                  "Lines of N ES OP OPERAND... RESULT, or -")
      ->required();
  addRounding(read, arguments, "nearest");
  read.add_flag("--json", invocation.json, "Print the summary as JSON");

  CLI::App &write =
      *app.add_subcommand("write", "Write vectors for a test bench");
  write.add_option("FILE", invocation.path, "Where to write them, or -")
      ->required();
  addSelection(write, arguments);
  write.get_option("--format")->required();
  addRounding(write, arguments, "nearest");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp &) {
    invocation.command = Command::Help;
    invocation.help = app.help();
    return invocation;
  } catch (const CLI::ParseError &error) {
    return createStringError(Twine(error.what()));
  }
  if (read.parsed() || write.parsed()) {
    invocation.command =
        read.parsed() ? Command::ReadVectors : Command::WriteVectors;
    if (!app.parse_order().empty())
      return createStringError("options must follow '" +
                               (read.parsed() ? read : write).get_name() + "'");
  }
  if (Error error = interpret(arguments, invocation))
    return error;
  return invocation;
}
