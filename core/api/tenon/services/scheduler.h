/* The scheduler service, which the host provides, under the rules of <tenon/abi.h>.
 *
 * It runs tasks on one event loop. A task is a function with a stack of its own, and holds no thread while it waits.
 * A plugin that lists this service under "needs" is called on tasks, so it must wait only through this table or
 * through other services, and never with a mutex held. Any other plugin is called on a thread, which it may block.
 * The table lives as long as the process. All slots are [concurrent]. */
#ifndef TENON_SERVICES_SCHEDULER_H
#define TENON_SERVICES_SCHEDULER_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <tenon/abi.h>

#define TENON_SCHEDULER_ID "scheduler/1"

#define TENON_READABLE 1U
#define TENON_WRITABLE 2U

/* A socket or pipe to wait for. One that has failed or ended is ready for all that is wanted. */
typedef struct {
  int32_t handle; /* skipped if negative */
  uint32_t wanted;
  uint32_t ready; /* set by suspend */
} tenon_watched;

typedef struct {
  uint32_t size;
  /* The task that calls, or null for a plain thread. */
  void* (*current)(void);
  /* Whether the application wants all background work on tasks, as a gateway does. */
  int32_t (*is_preferred)(void);
  /* Starts a task. Returns 0 if there is no memory for it. */
  int32_t (*start)(void (*run)(void* arg), void* arg);
  /* Ends the task's suspend, or else its next one. The task must not have ended. */
  void (*resume)(void* task);

  /* The rest are only for a task. */
  /* Returns on resume, when one of `watched` is ready, after timeout_ms, or now and then for no reason. */
  void (*suspend)(tenon_watched* watched, size_t count, int64_t timeout_ms);
  /* Lets the other tasks that are ready run first. With only_if_due, only once the loop has been busy for a while. */
  void (*yield)(int32_t only_if_due);
  /* Runs a function on a thread, and returns when that has. Returns 0, and runs nothing, if no thread can be had. */
  int32_t (*run_on_thread)(void (*run)(void* arg), void* arg);
} tenon_scheduler;

/* NOLINTEND(modernize-*) */
#endif
