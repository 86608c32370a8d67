// The grants that need no person: client credentials, a workload's JWT, and enterprise-managed authorization.
#pragma once

#include "context.hpp"

namespace tenon::oauth {

Grant obtain_machine_grant(const Context& context, const Terms& terms, Call call);

}  // namespace tenon::oauth
