/* The interaction service, which the host provides, under the rules of <tenon/abi.h>.
 *
 * It is an AuthProvider's way to a person. All slots are [concurrent]. */
#ifndef TENON_SERVICES_INTERACTION_H
#define TENON_SERVICES_INTERACTION_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <tenon/abi.h>

#define TENON_INTERACTION_ID "interaction/1"

#define TENON_PERSON_PRESENT 1U   /* without this, fail with TENON_AUTH_REQUIRED and wait for nothing */
#define TENON_PERSON_BROWSER 2U   /* a browser may be opened */
#define TENON_PERSON_CAN_PASTE 4U /* read_callback works */

typedef struct {
  uint32_t size;
  void* ctx;
  tenon_str browser; /* $BROWSER, or empty for the system's opener */
  /* What may be done during this call: the flags above. */
  uint32_t (*person)(void* ctx, const tenon_call* call);
  /* Tells the person where to sign in, and the code to enter there, if any. Does not wait for them. */
  tenon_status (*show_sign_in)(void* ctx, const tenon_endpoint* endpoint, tenon_str url, tenon_str user_code,
                               const tenon_call* call);
  /* Waits for the person to paste the address that their browser ended on. Cancel the call to stop waiting. */
  tenon_status (*read_callback)(void* ctx, const tenon_endpoint* endpoint, tenon_out address, const tenon_call* call);
  /* Where the application takes a browser's return from a sign-in that nobody waits for. Gives nothing if it doesn't.
   */
  tenon_status (*callback_url)(void* ctx, tenon_out url, const tenon_call* call);
} tenon_interaction;

/* NOLINTEND(modernize-*) */
#endif
