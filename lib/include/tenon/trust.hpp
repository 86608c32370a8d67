// What a person sees before anything is launched or loaded.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tenon/export.hpp>
#include <vector>

namespace tenon {

enum class Trust {
  trusted,
  untrusted,
  changed,  ///< Something of this name was trusted, but not what is there now.
};

TENON_API std::string_view to_string(Trust trust);

/// The description of a server or a plugin that a person reads before deciding whether it may run.
struct TrustScreen {
  enum class Subject { server, plugin };

  /// One thing that decides what runs. Secret values are masked.
  struct Fact {
    std::string label;
    std::string value;
  };

  /// A person's stored consent to one fingerprint.
  struct Grant {
    std::string fingerprint;
    std::string granted_at;  ///< RFC 3339
  };

  Subject subject = Subject::server;
  std::string name;
  std::string origin;  ///< The file or folder that declares it.
  Trust trust = Trust::untrusted;
  std::string fingerprint;  ///< Covers the name and the facts.
  std::vector<Fact> facts;
  std::vector<std::string> notes;    ///< What the fingerprint cannot vouch for.
  std::vector<std::string> changes;  ///< How the facts differ from those of `grant`.
  std::optional<Grant> grant;        ///< The stored answer, if there is one.
  bool storable = true;              ///< False: a yes lasts only as long as this Host; a note says why.
};

/// The screen as lines that are safe on a terminal.
TENON_API std::string to_text(const TrustScreen& screen);

}  // namespace tenon
