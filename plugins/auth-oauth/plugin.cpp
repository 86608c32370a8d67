#include <tenon/sdk/plugin.hpp>

#include "provider.hpp"

TENON_PLUGIN(plugin) { plugin.add_auth<tenon::oauth::Provider>("oauth"); }
