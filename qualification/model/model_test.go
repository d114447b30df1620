package model

import (
	"slices"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// The settings are explained at the top of the model.
var (
	quickSettings = []string{
		"EPOCHS=2",
		"ORDERS=1 REVOCATIONS=1",
		"LIVENESS ORDERS=1 REVOCATIONS=1 STEP=0",
	}
	longSettings = []string{
		"RENEWALS=3",
		"RENEWALS=2 ORDERS=1 REVOCATIONS=1",
		"EPOCHS=3 REVOCATIONS=2",
		"L=5 S=2 ORDERS=1 REVOCATIONS=1",
		"LIVENESS RENEWALS=2 ORDERS=1 REVOCATIONS=1 STEP=0",
	}
)

func TestTheProtocolHolds(t *testing.T) {
	all, options := quickSettings, []string(nil)
	if rig.Qualifying() {
		all, options = slices.Concat(quickSettings, longSettings), []string{"-w25"}
	}
	for _, settings := range all {
		t.Run(settings, func(t *testing.T) {
			v := build(t, settings, true)
			found := v.search(options...)
			if !found.foundNoError() {
				t.Fatalf("%s\n%s", found, v.counterexample())
			}
			if !found.exhaustive() {
				t.Fatalf("the search was cut short:\n%s", found)
			}
			for _, witness := range found.unreached() {
				t.Errorf("in no run is it true that %s", witness)
			}
			t.Logf("%s states", found.states())
		})
	}
}

// sample keeps every fourth variant, and in "make qualify" all. Each costs a run of the C compiler.
func sample[T any](variants []T) (kept []T) {
	for chunk := range slices.Chunk(variants, rig.Either(4, 1)) {
		kept = append(kept, chunk[0])
	}
	return kept
}

// Each is checked against one property alone, so that no other can take the credit.
func TestUnsafeVariantsAreRejected(t *testing.T) {
	for _, variant := range sample([]struct{ settings, breaks string }{
		{"BUG=clock_read_after_reply", "ONE_DISPATCHER"},
		{"BUG=no_deadline_check", "ONE_DISPATCHER"},
		{"STEP=2", "ONE_DISPATCHER"}, // beyond the margin
		{"BUG=expired_lease_renewed", "EXPIRY_IS_FINAL"},
		{"BUG=release_before_barrier ORDERS=1", "ONE_DISPATCHER"},
		{"BUG=release_of_any_connection", "OWNER_DISPATCHES"},
		{"BUG=release_resets_epoch EPOCHS=2", "EPOCHS_RISE"},
		{"BUG=fence_shortens_lease ORDERS=1", "ONE_DISPATCHER"},
		{"BUG=fence_shortens_lease ORDERS=1 STEP=0", "FENCE_KEEPS_EXPIRY"},
		{"BUG=fenced_lease_renewed ORDERS=1", "FENCE_KEEPS_EXPIRY"},
		{"BUG=orders_lost_with_lease ORDERS=1", "STAYS_OUT"},
		{"BUG=order_overtakes_claim ORDERS=1", "STAYS_OUT"},
		{"BUG=release_before_revocation_commits REVOCATIONS=1", "NO_RELAY_SLIPS_IN"},
		{"BUG=revocation_never_pending REVOCATIONS=1", "REVOKED_IS_CLOSED"},
		{"BUG=stale_revision_accepted REVOCATIONS=1", "REVOKED_IS_CLOSED"},
		{"BUG=withdrawal_misses_new_claim REVOCATIONS=1", "REVOKED_IS_CLOSED"},
	}) {
		t.Run(variant.settings, func(t *testing.T) {
			if found := build(t, variant.settings+" INVARIANT="+variant.breaks, false).search(); !found.says("assertion violated 0 ") {
				t.Fatalf("%s was not broken:\n%s", variant.breaks, found)
			}
		})
	}
}

func TestVariantsThatStallAreRejected(t *testing.T) {
	for _, variant := range sample([]struct{ settings, misses string }{
		{"BUG=loss_never_ends", "GETS_AN_OWNER"},
		{"BUG=release_sent_once", "GETS_AN_OWNER"},
		{"BUG=lock_never_times_out", "GETS_AN_OWNER"},
		{"BUG=renewal_omits_orders ORDERS=1", "DRAIN_ENDS"},
		{"BUG=renewal_omits_withdrawals REVOCATIONS=1", "REVOCATION_ENDS"},
	}) {
		t.Run(variant.settings, func(t *testing.T) {
			if found := build(t, variant.settings+" LIVENESS STEP=0 GOAL="+variant.misses, false).search(); !found.says("acceptance cycle (at depth") {
				t.Fatalf("%s was not missed:\n%s", variant.misses, found)
			}
		})
	}
}

func TestAnEmptyProofIsNoticed(t *testing.T) {
	v := build(t, "L=2 STEP=0", false)
	if found := v.search(); !found.exhaustive() || !slices.Contains(found.unreached(), "a clock step has used up the margin") {
		t.Errorf("a step of the clock was not missed:\n%s", found)
	}
	if found := v.search("-m10"); found.exhaustive() {
		t.Errorf("a shallow search passed for a full one:\n%s", found)
	}
}
