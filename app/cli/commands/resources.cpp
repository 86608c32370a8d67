// resources and read.
#include <condition_variable>
#include <memory>
#include <tenon/mutex.hpp>

#include "cli/commands/all.hpp"
#include "cli/commands/common.hpp"
#include "cli/console.hpp"
#include "cli/signature.hpp"

namespace tenon::cli {
namespace {

json::Array resources_json(const std::vector<Resource>& resources) {
  json::Array items;
  for (const Resource& resource : resources) {
    items.add(
        json::Object().add("source", resource.source.text()).add_members(json::View(resource.definition), {"source"}));
  }
  return items;
}

Exit run_resources(Context& context) {
  const ResourceCatalog catalog = context.host().resources(chosen_source(context), context.request);
  const bool in_full = context.invocation.has("--full");
  return print_listing(
      context,
      {.noun = "resources",
       .json = json::Object()
                   .add("resources", resources_json(catalog.resources))
                   .add("templates", resources_json(catalog.templates)),
       .text = resource_listing(catalog.resources, in_full) + resource_listing(catalog.templates, in_full)},
      catalog.errors);
}

/// Updates that come while the resource is being read count as one.
class PendingUpdate {
 public:
  void announce() {
    const MutexLock lock(mutex_);
    pending_ = true;
    changed_.notify_one();
  }

  /// Throws when the call is cancelled.
  void await(Call call) {
    wait_until(call, mutex_, changed_, [&]() TENON_REQUIRES(mutex_) { return std::exchange(pending_, false); });
  }

 private:
  Mutex mutex_;
  std::condition_variable changed_;
  bool pending_ TENON_GUARDED_BY(mutex_) = false;
};

Exit run_read(Context& context) {
  const ResultForm form = chosen_form(context);
  const std::string source = chosen_source(context);
  const std::string& uri = context.operand(1);
  std::optional<SaveFolder> folder = chosen_folder(context);
  const auto read_and_print = [&] {
    const std::string result = context.host().read_resource(source, uri, context.request);
    return print_result(context, render_resource(json::View(result), form, folder ? &*folder : nullptr));
  };
  if (!context.invocation.has("--follow")) return read_and_print();

  // The one subscription covers the resource's parts too, so the URI of an update is not compared.
  const auto update = std::make_shared<PendingUpdate>();
  context.adjust_host([update](HostOptions& options) {
    options.handlers.changed = [update](const Change& change) {
      if (change.what == Change::What::resource) update->announce();
    };
  });
  context.host().subscribe(source, uri, context.request);  // before the first read, so that no update is missed
  for (;;) {
    const Exit status = read_and_print();
    if (status != Exit::done || console::is_stdout_closed()) return status;
    update->await(context.interruption());
    if (form == ResultForm::readable) console::tell("[updated]\n");
  }
}

}  // namespace

Command resources_command() {
  return {.name = "resources",
          .summary = "List the resources and templates of all servers, or of one",
          .operands = {"[SOURCE]", 0, 1},
          .operand_values = {{Values::Of::servers}},
          .flags = {{"--full", "", "Show whole descriptions"}},
          .examples = {"tenon resources", "tenon resources memory --json"},
          .run = run_resources};
}

Command read_command() {
  return {.name = "read",
          .summary = "Print a resource",
          .operands = {"SOURCE URI", 2, 2},
          .operand_values = {{Values::Of::servers}, {Values::Of::resources}},
          .flags = {raw_flag, save_flag, {"--follow", "", "Print it again on each update, until Ctrl-C"}},
          .examples = {"tenon read memory memory://knowledge-graph",
                       "tenon read demo demo://resource/dynamic/blob/1 --save ./out",
                       "tenon read demo demo://resource/dynamic/text/1 --follow --json  # a line for each version"},
          .run = run_read};
}

}  // namespace tenon::cli
