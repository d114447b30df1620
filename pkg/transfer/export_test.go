package transfer

// For the tests that need the rig, which imports this package.
var (
	Connect   = connect
	CheckRoom = checkRoom
)
