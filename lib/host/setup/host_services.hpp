#pragma once

#include <tenon/services/interaction.h>
#include <tenon/services/vault.h>

#include <string>
#include <tenon/options.hpp>

#include "base/environment.hpp"

namespace tenon {

/// The services that plugins get from the host itself.
class HostServices {
 public:
  /// `options` must outlive this.
  HostServices(const HostOptions& options, const Environment& environment);
  HostServices(const HostServices&) = delete;
  HostServices& operator=(const HostServices&) = delete;

  /// The service's table, or null.
  const void* find(std::string_view id) const;

 private:
  void fill_vault_table();
  void fill_interaction_table();

  const HostOptions& options_;
  const std::string browser_;
  tenon_vault vault_{sizeof(tenon_vault), this};
  tenon_interaction interaction_{sizeof(tenon_interaction), this};
};

}  // namespace tenon
