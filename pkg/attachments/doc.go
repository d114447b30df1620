// Package attachments owns the Deployment's record of open attachments: admitting
// one within the limits, counting its bytes, revoking it, and ending it exactly
// once. It does not know what an attachment carries, or who may open one.
//
// A revocation only marks attachments, in its own transaction. The node that
// serves one asks for marks and deadlines regularly, so a lost notification costs
// only time, and a node that cannot ask ends all that it has.
package attachments
