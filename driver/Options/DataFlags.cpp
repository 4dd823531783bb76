//===- DataFlags.cpp - The options that say how data is read --------------===//

#include "driver/Options/DataFlags.h"

#include <CLI/CLI.hpp>

using namespace pq;

static constexpr const char *group = "Reading data";

static CLI::Option *addText(CLI::App &app, const std::string &name,
                            const std::string &valueName,
                            const std::string &description,
                            std::string &place) {
  return app.add_option(name, place, description)
      ->check([](const std::string &value) {
        return value.empty() ? "the value is empty" : "";
      })
      ->option_text(valueName)
      ->group(group);
}

template <typename T>
static void
addChoice(CLI::App &app, const std::string &name, const std::string &valueName,
          const std::string &description,
          const std::map<std::string, T> &choices, std::optional<T> &place) {
  app.add_option_function<std::string>(
         name,
         [choices, &place](const std::string &word) {
           place = choices.at(word);
         },
         description)
      ->check(CLI::IsMember(choices))
      ->option_text(valueName)
      ->group(group);
}

static void addPictureFlags(CLI::App &app, eval::PreprocessingOptions &values) {
  for (const auto &option : eval::listPreprocessingOptions()) {
    const std::string name = option.name.str();
    app.add_option_function<std::string>(
           "--" + name,
           [name, &values](const std::string &value) { values[name] = value; },
           option.description.str())
        ->check([name](const std::string &value) {
          return toString(eval::checkPreprocessingOption(name, value));
        })
        ->option_text(option.valueName.str())
        ->group("Preprocessing pictures");
  }
}

void driver::addDataFlags(CLI::App &app, eval::DataOptions &options) {
  addText(app, "--label-column", "COLUMN",
          "A table's labels: a name, a number from 1,\nfirst, last or none",
          options.labelColumn);
  app.add_option("--ignore-columns", options.ignoredColumns,
                 "A table's columns that are no inputs")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("COLUMN[,COLUMN]")
      ->group(group);
  addChoice(app, "--header", "yes|no",
            "Whether a table has one (default: detected)",
            {{"yes", true}, {"no", false}}, options.hasHeader);
  addChoice(app, "--separator", "NAME",
            "comma, semicolon, tab, bar or space\n(default: detected)",
            {{"comma", ','},
             {"semicolon", ';'},
             {"tab", '\t'},
             {"bar", '|'},
             {"space", ' '}},
            options.separator);
  addChoice(app, "--decimal", "point|comma",
            "A table's decimal mark (default: detected)",
            {{"point", '.'}, {"comma", ','}}, options.decimalMark);
  addPictureFlags(app, options.preprocessing);
}

void driver::addLabelFlags(CLI::App &app, eval::DataOptions &options) {
  addText(app, "--labels", "FILE",
          "The labels for the comparison: .npy, text or CSV",
          options.labelsPath);
  addText(app, "--classes", "FILE", "The model's classes, one name to a line",
          options.classesPath);
}
