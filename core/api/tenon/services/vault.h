/* The vault service, which the host provides, under the rules of <tenon/abi.h>.
 *
 * It keeps one private JSON object for each server, by its name, URL and profile (and project, for a project's server).
 * All slots are [concurrent]. */
#ifndef TENON_SERVICES_VAULT_H
#define TENON_SERVICES_VAULT_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <tenon/abi.h>

#define TENON_VAULT_ID "vault/1"

typedef struct {
  uint32_t size;
  void* ctx;
  /* Gives what is stored now, by any process, or nothing. */
  tenon_status (*read)(void* ctx, const tenon_endpoint* endpoint, tenon_out record, const tenon_call* call);
  /* Replaces it atomically. An empty text removes it. Under the lock, writing what is already stored sets aside
   * disk space for the next write: do that before you spend a token that counts only once. */
  tenon_status (*write)(void* ctx, const tenon_endpoint* endpoint, tenon_str record, const tenon_call* call);
  /* Keeps other threads and processes that lock the same record waiting. Hold it from a read to the write
   * that depends on it, and never while a person is asked. */
  tenon_status (*lock)(void* ctx, const tenon_endpoint* endpoint, void** lock, const tenon_call* call);
  void (*unlock)(void* lock);
} tenon_vault;

/* NOLINTEND(modernize-*) */
#endif
