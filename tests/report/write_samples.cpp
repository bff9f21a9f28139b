#include <fstream>
#include <iostream>
#include <iterator>

#include "report/formats.hpp"
#include "samples.hpp"

// write_samples FOLDER error|warning|never [-]
// Writes each sample in each format; with "-", one that is full of the text on standard input.

int main(int argc, char** argv) try {
  using namespace gpudoctor;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::map<std::string, Gate> gates{
      {"error", {Severity::error}}, {"warning", {Severity::warning}}, {"never", {std::nullopt}}};
  std::map<std::string, Report> reports;
  if (words.size() > 2) {
    reports["full"] = testing::report_full_of({std::istreambuf_iterator<char>(std::cin), {}});
  } else {
    reports = testing::sample_reports();
  }
  for (auto& [name, sample] : reports) {
    sample.gate = gates.at(words.at(1));
    for (const char* extension : {".html", ".json", ".md", ".sarif", ".txt", ".xml"}) {
      const auto file = std::filesystem::path(words.at(0)) / (name + extension);
      std::ofstream(file) << report::format_for(file)(sample);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
