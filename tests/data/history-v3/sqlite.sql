BEGIN TRANSACTION;
CREATE TABLE runlens_logs (run INTEGER PRIMARY KEY, log TEXT NOT NULL);
CREATE TABLE runlens_marks (kind TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, value)) WITHOUT ROWID;
INSERT INTO "runlens_marks" VALUES('recording','');
CREATE TABLE runlens_namespaces (system TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (system, name)) WITHOUT ROWID;
INSERT INTO "runlens_namespaces" VALUES('kubernetes','explore');
CREATE TABLE runlens_runs (id INTEGER PRIMARY KEY, over_at BIGINT NOT NULL, record TEXT NOT NULL);
INSERT INTO "runlens_runs" VALUES(7430012099953723236,9223372036854775807,'{"uid":"d0e041f1-810b-41bd-81d5-480e04ec3a7c","run_id":"explore/statefulset/scratch-lab","system":"kubernetes","namespace":"explore","name":"scratch-lab","created_at":1794305731,"head":{"lifecycle":"active","cause":"","reason":[{"text":"1 of 1 pod running on gpu-8mdt-1"}],"whole":true,"title":"scratch-lab","gpus_requested":2,"gpus_held":2,"pods_wanted":1,"pods_running":1,"pods_total":1},"pods":[{"uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","name":"scratch-lab-0","node":"gpu-8mdt-1","rank":0,"phase":"Running","current":true,"gpus":2,"accelerator":"NVIDIA-H100-80GB-HBM3","began_at":1794305731,"running_at":1794305743}],"nodes":["gpu-8mdt-1"],"seen_at":1794325544,"group":"apps","kind":"StatefulSet","cluster_uid":"d0e041f1-810b-41bd-81d5-480e04ec3a7c","gpu_times":[{"pod_uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","idle_device":"0/","gpus":1,"periods":[{"from":1794309944,"to":1794325544}]},{"pod_uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","idle_device":"1/","gpus":1,"periods":[{"from":1794309944,"to":1794325544}]},{"pod_uid":"0a376600-00ec-426b-b462-6aa6c4515a3f","gpus":2,"periods":[{"from":1794305744,"to":1794325544}]}]}');
CREATE TABLE runlens_spans (run BIGINT NOT NULL, id TEXT NOT NULL, uid TEXT NOT NULL, run_id TEXT NOT NULL,
  system TEXT NOT NULL, namespace TEXT NOT NULL, local_queue TEXT NOT NULL, cluster_queue TEXT NOT NULL,
  accelerator TEXT NOT NULL, gpus BIGINT NOT NULL, shared TEXT NOT NULL, began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL, fate TEXT NOT NULL, PRIMARY KEY (run, id));
INSERT INTO "runlens_spans" VALUES(7430012099953723236,'0a376600-00ec-426b-b462-6aa6c4515a3f','d0e041f1-810b-41bd-81d5-480e04ec3a7c','explore/statefulset/scratch-lab','kubernetes','explore','','','NVIDIA-H100-80GB-HBM3',2,'',1794305731,9223372036854775807,'');
INSERT INTO "runlens_spans" VALUES(7430012099953723236,'0a376600-00ec-426b-b462-6aa6c4515a3f idle 0/ 1794309944','d0e041f1-810b-41bd-81d5-480e04ec3a7c','explore/statefulset/scratch-lab','kubernetes','explore','','','NVIDIA-H100-80GB-HBM3',1,'',1794309944,1794325544,'idle');
INSERT INTO "runlens_spans" VALUES(7430012099953723236,'0a376600-00ec-426b-b462-6aa6c4515a3f idle 1/ 1794309944','d0e041f1-810b-41bd-81d5-480e04ec3a7c','explore/statefulset/scratch-lab','kubernetes','explore','','','NVIDIA-H100-80GB-HBM3',1,'',1794309944,1794325544,'idle');
INSERT INTO "runlens_spans" VALUES(7430012099953723236,'0a376600-00ec-426b-b462-6aa6c4515a3f measured 1794305744','d0e041f1-810b-41bd-81d5-480e04ec3a7c','explore/statefulset/scratch-lab','kubernetes','explore','','','NVIDIA-H100-80GB-HBM3',2,'',1794305744,1794325544,'measured');
CREATE TABLE runlens_tags (tag TEXT NOT NULL, at BIGINT NOT NULL, run BIGINT NOT NULL,
  PRIMARY KEY (tag, at, run)) WITHOUT ROWID;
INSERT INTO "runlens_tags" VALUES('any',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('existing',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('kubernetes:explore',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('lifecycle:active',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('member:scratch-lab-0',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('name:scratch-lab',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('node:gpu-8mdt-1',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('open',1794305731,7430012099953723236);
INSERT INTO "runlens_tags" VALUES('text:explore/statefulset/scratch-lab',1794305731,7430012099953723236);
CREATE TABLE runlens_tenants (namespace TEXT NOT NULL, uid TEXT NOT NULL, newest_run_at BIGINT NOT NULL,
  PRIMARY KEY (namespace, uid)) WITHOUT ROWID;
CREATE TABLE runlens_watches (system TEXT NOT NULL, namespace TEXT NOT NULL, began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL, PRIMARY KEY (system, namespace, began_at)) WITHOUT ROWID;
INSERT INTO "runlens_watches" VALUES('kubernetes','',1794325544,1794325544);
CREATE INDEX runlens_texts ON runlens_tags (at, run, tag) WHERE substr(tag, 1, 5) = 'text:';
CREATE INDEX runlens_spans_by_end ON runlens_spans (ended_at, began_at);
COMMIT;
PRAGMA user_version = 3;
