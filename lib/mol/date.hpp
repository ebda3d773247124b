#pragma once

#include <string_view>

namespace stemloop::mol {

// A day of the calendar as YYYY-MM-DD. Such dates sort as text.
bool is_date(std::string_view text);

}  // namespace stemloop::mol
