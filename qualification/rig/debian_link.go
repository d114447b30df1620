package rig

import (
	"fmt"
	"strconv"
)

// Link joins the root to this host by a cable of its own, and gives it no route beyond. It returns
// two addresses of this host, from the range for benchmarks: the root reaches near, and not far.
func (d *Debian) Link() (near, far string) {
	d.t.Helper()
	pid := Must(strconv.Atoi(d.Init))(d.t)
	network := fmt.Sprintf("198.%d.%d.", 18+pid>>8%2, pid%256)
	near, far = network+"1", network+"5"
	// The cable goes with the root's namespace.
	d.outside(`PATH=$PATH:/usr/sbin:/sbin
		ip link add "owl$0" type veth peer name cable netns "$0"
		ip address add "$1/30" dev "owl$0" && ip address add "$2/32" dev "owl$0" && ip link set "owl$0" up
		nsenter --target "$0" --net sh -ec "ip address add $3/30 dev cable && ip link set cable up"`, d.Init, near, far, network+"2")
	return near, far
}
