package archival

// Backups are copies of the whole archive in a repository of the server.
type Backups interface{}
