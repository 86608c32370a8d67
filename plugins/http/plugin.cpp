#include <tenon/sdk/plugin.hpp>

TENON_PLUGIN(plugin) { static_cast<void>(plugin); }
