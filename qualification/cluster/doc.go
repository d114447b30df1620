// Package cluster tests several real nodes as one Deployment, one behaviour at a
// time. Package faults does the same under random faults.
package cluster
