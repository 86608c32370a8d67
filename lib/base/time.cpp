#include "base/time.hpp"

#include <fmt/core.h>

namespace tenon {

std::string timestamp() {
  using namespace std::chrono;
  const auto now = floor<milliseconds>(system_clock::now());
  const year_month_day date(floor<days>(now));
  const hh_mm_ss time(now - floor<days>(now));
  std::string text = "0000-00-00T00:00:00.000Z";
  const auto put_before = [&](size_t end, int64_t number) {
    for (; number > 0 && end > 0; number /= 10) text[--end] = static_cast<char>('0' + number % 10);
  };
  put_before(4, static_cast<int>(date.year()));
  put_before(7, static_cast<unsigned>(date.month()));
  put_before(10, static_cast<unsigned>(date.day()));
  put_before(13, time.hours().count());
  put_before(16, time.minutes().count());
  put_before(19, time.seconds().count());
  put_before(23, time.subseconds().count());
  return text;
}

std::string in_seconds(Millis duration) { return fmt::format("{} s", std::chrono::duration<double>(duration).count()); }

}  // namespace tenon
