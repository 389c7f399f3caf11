package archival

// A Remover takes documents out of the archive for good.
type Remover interface{}
