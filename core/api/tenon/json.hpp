// JSON stays the text that arrived: check() it once, read it through a View, and compose more of it
// with Object and Array. Numbers keep every digit and unknown members survive.
#pragma once

#include <tenon/json/builder.hpp>
#include <tenon/json/canonical.hpp>
#include <tenon/json/syntax.hpp>
#include <tenon/json/view.hpp>
