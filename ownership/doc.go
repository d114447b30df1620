// Package ownership decides which node may write to a Machine, and enforces it.
//
// It owns membership, leases, the fence, claims and drain. It knows PostgreSQL,
// a clock and sockets; it must not know tmux, SSH or HTTP.
//
// An [Incarnation] holds one lease. It reads its clock before it asks for a
// grant or a renewal, and on success may act until that reading plus the
// lease's length minus a margin. The database counts the full length from a
// later moment, so the incarnation stops before anyone else may start. A
// [Claim] gives it one Machine, through one [Socket], which checks the deadline
// before every write.
package ownership
