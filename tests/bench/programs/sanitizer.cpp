// Times the sanitiser's pass over text, and RapidJSON's validating parse of it. Prints JSON, in ms for each MB.
#include <rapidjson/document.h>

#include <iostream>

#include "base/time.hpp"
#include "guard/clean_text.hpp"

namespace {

using namespace tenon;

std::string repeated(std::string_view piece, size_t megabytes) {
  std::string text;
  while (text.size() < megabytes * 1'000'000) text += piece;
  return text;
}

template <class Work>
double best_ms_for_each_megabyte(const std::string& text, Work work) {
  Clock::duration best = Clock::duration::max();
  for (int round = 0; round < 15; ++round) {
    const Clock::time_point start = Clock::now();
    if (!work()) throw std::runtime_error("wrong result");
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double, std::milli>(best).count() * 1e6 / static_cast<double>(text.size());
}

double cleaning(const std::string& text, bool is_ordinary) {
  return best_ms_for_each_megabyte(text,
                                   [&] { return (guard::clean_text(text).size() == text.size()) == is_ordinary; });
}

double parsing(const std::string& text) {
  const std::string quoted = json::quote(text);
  return best_ms_for_each_megabyte(text, [&] {
    return rapidjson::Document().Parse<rapidjson::kParseValidateEncodingFlag>(quoted.c_str()).IsString();
  });
}

}  // namespace

int main() {
  const std::array<std::pair<const char*, const char*>, 4> ordinary{{
      {"English", "A tenon fits its mortise — glue is optional, but the shoulders must meet the face squarely.\n"},
      {"code", "  for (size_t i = 0; i < items.size(); ++i) out << \"<li>\" << items[i] << \"</li>\";\n"},
      {"Russian", "Шип входит в гнездо плотно, без зазора.\n"},
      {"Japanese", "ほぞは、ほぞ穴にぴったりと収まる。接着剤は不要です。\n"},
  }};
  json::Object figures;
  for (const auto& [name, piece] : ordinary) {
    const std::string text = repeated(piece, 1);
    figures.add(name, json::Object().add("clean", cleaning(text, true)).add("parse", parsing(text)));
  }
  const char* hostile = "\x1b]x<\u200b/ <untrusted-content\U000E0041\xff";
  figures.add("hostile", json::Object()
                             .add("small", cleaning(repeated(hostile, 1), false))
                             .add("large", cleaning(repeated(hostile, 16), false)));
  std::cout << figures.raw() << '\n';
}
