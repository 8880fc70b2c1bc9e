package json

// forgetKeys is how many keys are learned before those that no column reads are
// dropped, which bounds the memory that objects keyed by ids take.
const forgetKeys = 1 << 16

// key is a node in the tree of the keys that records have had. The objects in an
// array share the array's node. Most records repeat the last one's order, so a
// key is usually recognised by one comparison, with no hashing and no unescaping.
type key struct {
	name string
	// spelling is the key as it was last written, from its opening quote up to its value.
	spelling string
	children map[string]*key
	// first began this key's object last time, and next followed this key.
	first, next *key
	// object numbers the last object that had this key.
	object uint64
	// slot is where a record's value is kept, or -1.
	slot int
	// leads is whether a path goes through it.
	leads bool
}

func newKey(name string) *key { return &key{name: name, slot: -1} }

// child returns the key of that name in this one's objects, and whether it is new.
func (k *key) child(name []byte) (_ *key, added bool) {
	if found := k.children[string(name)]; found != nil {
		return found, false
	}
	if k.children == nil {
		k.children = map[string]*key{}
	}
	child := newKey(string(name))
	k.children[child.name] = child
	return child, true
}

// descend returns the key at the end of a path.
func (k *key) descend(path []string) *key {
	for _, name := range path {
		k.leads = true
		k, _ = k.child([]byte(name))
	}
	return k
}

// pruned returns a copy with only the keys that are read, or lead to one.
func (k *key) pruned() *key {
	kept := &key{name: k.name, slot: k.slot, leads: k.leads, children: map[string]*key{}}
	for name, child := range k.children {
		if child.leads || child.slot >= 0 {
			kept.children[name] = child.pruned()
		}
	}
	return kept
}
