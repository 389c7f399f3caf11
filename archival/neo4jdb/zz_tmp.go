package neo4jdb

func (r Rights) PurgeObstacles() []string { return r.Denials }
