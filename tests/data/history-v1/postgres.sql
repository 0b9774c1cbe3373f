CREATE TABLE public.runlens_logs (
    run bigint NOT NULL,
    log text NOT NULL
);
CREATE TABLE public.runlens_namespaces (
    system text NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.runlens_runs (
    id bigint NOT NULL,
    over_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.runlens_schema (
    version bigint NOT NULL
);
CREATE TABLE public.runlens_spans (
    run bigint NOT NULL,
    id text NOT NULL,
    uid text NOT NULL,
    run_id text NOT NULL,
    system text NOT NULL,
    namespace text NOT NULL,
    local_queue text NOT NULL,
    cluster_queue text NOT NULL,
    accelerator text NOT NULL,
    gpus bigint NOT NULL,
    shared text NOT NULL,
    began_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    fate text NOT NULL
);
CREATE TABLE public.runlens_tags (
    tag text NOT NULL,
    at bigint NOT NULL,
    run bigint NOT NULL
);
CREATE TABLE public.runlens_watches (
    system text NOT NULL,
    namespace text NOT NULL,
    began_at bigint NOT NULL,
    ended_at bigint NOT NULL
);
INSERT INTO public.runlens_logs VALUES (7240283680875347995, '2026-09-21T11:43:20.000000000Z step 1
2026-09-21T11:43:20.000000000Z torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.
');
INSERT INTO public.runlens_namespaces VALUES ('kubernetes', 'speech');
INSERT INTO public.runlens_namespaces VALUES ('kubernetes', 'team');
INSERT INTO public.runlens_runs VALUES (7240283680875347995, 1789991000, '{"uid":"team-Job-bad","run_id":"team/job/bad","system":"kubernetes","namespace":"team","name":"bad","created_at":1789989200,"head":{"lifecycle":"failed","cause":"application_error","reason":[{"text":"exited 1"}],"final":true,"completed_at":1789991000,"whole":true,"row":"{\"run_id\":\"team/job/bad\",\"uid\":\"team-Job-bad\",\"namespace\":\"team\",\"kind\":\"Job\",\"name\":\"bad\",\"lifecycle\":\"failed\",\"final\":true,\"cause\":\"application_error\",\"summary\":\"\",\"created_at\":1789989200,\"completed_at\":1789991000,\"gpus\":{\"requested\":8,\"held\":0},\"pod_counts\":{\"wanted\":1,\"running\":0,\"total\":1,\"restarts\":0},\"queue\":null,\"workloads\":[]}"},"pods":[{"uid":"team-Job-bad-bad-0","name":"bad-0","node":"gpu-1","phase":"Failed","problem":"Failed: Error: exit code 1","current":true,"finished":true,"gone":true,"gpus":8,"accelerator":"H100","began_at":1789989200,"running_at":1789989200,"ended_at":1789991000,"fate":"failed"}],"nodes":["gpu-1"],"failure":{"at":1790000000,"final":true,"log_pod":"bad-0","log_container":"main","cause":"gpu_out_of_memory","reason":[{"text":"ran out of GPU memory"}],"summary":[{"text":"team/job/bad failed 2h ago: its pod ran out of GPU memory."}],"culprit":{"kind":"Pod","namespace":"team","name":"bad-0"},"evidence":[{"source":"pod","label":"Culprit","text":[{"text":"bad-0","of":{"kind":"Pod","namespace":"team","name":"bad-0"}},{"text":" on "},{"text":"gpu-1","of":{"kind":"Node","name":"gpu-1"}},{"text":", exit 1 at 11:43:20 UTC"}]},{"source":"log","text":[{"text":"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.","of":{"kind":"Log","namespace":"team","name":"bad-0"}}]}],"next_steps":[[{"text":"An unchanged retry will probably fail too. Lower the batch size or sequence length, or shard the model over more GPUs."}],[{"text":"Submit it again with that change."}],[{"text":"runlens logs bad -n team","of":{"kind":"Job","namespace":"team","name":"bad","is_run":true}}]]},"seen_at":1790014400,"deleted_at":1790014400,"unseen_since":1790003600}');
INSERT INTO public.runlens_runs VALUES (9136233857276707498, 1789978400, '{"uid":"speech-Job-done","run_id":"speech/job/done","system":"kubernetes","namespace":"speech","name":"done","created_at":1789964000,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"1 pod succeeded"}],"final":true,"completed_at":1789978400,"whole":true,"row":"{\"run_id\":\"speech/job/done\",\"uid\":\"speech-Job-done\",\"namespace\":\"speech\",\"kind\":\"Job\",\"name\":\"done\",\"lifecycle\":\"ended\",\"final\":true,\"cause\":null,\"summary\":\"\",\"created_at\":1789964000,\"completed_at\":1789978400,\"gpus\":{\"requested\":2,\"held\":0},\"pod_counts\":{\"wanted\":0,\"running\":0,\"total\":1,\"restarts\":0},\"queue\":null,\"workloads\":[]}"},"pods":[{"uid":"speech-Job-done-done-0","name":"done-0","node":"gpu-2","phase":"Succeeded","current":true,"finished":true,"gone":true,"gpus":2,"accelerator":"A100","began_at":1789964000,"running_at":1789964000,"ended_at":1789978400,"fate":"succeeded"}],"nodes":["gpu-2"],"seen_at":1790014400,"deleted_at":1790014400,"unseen_since":1790003600}');
INSERT INTO public.runlens_runs VALUES (5765082350434221085, 1790010800, '{"uid":"team-Job-tune","run_id":"team/job/tune","system":"kubernetes","namespace":"team","name":"tune","created_at":1789982000,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"1 pod succeeded"}],"final":true,"completed_at":1790010800,"local_queue":"research","cluster_queue":"research","workloads":["job-tune"],"whole":true,"row":"{\"run_id\":\"team/job/tune\",\"uid\":\"team-Job-tune\",\"namespace\":\"team\",\"kind\":\"Job\",\"name\":\"tune\",\"lifecycle\":\"ended\",\"final\":true,\"cause\":null,\"summary\":\"\",\"created_at\":1789982000,\"completed_at\":1790010800,\"gpus\":{\"requested\":4,\"held\":0},\"pod_counts\":{\"wanted\":0,\"running\":0,\"total\":1,\"restarts\":0},\"queue\":{\"local\":\"research\",\"cluster\":\"research\",\"position\":null},\"workloads\":[\"job-tune\"]}"},"pods":[{"uid":"team-Job-tune-tune-b","name":"tune-b","node":"gpu-1","phase":"Succeeded","current":true,"finished":true,"gpus":4,"accelerator":"H100","began_at":1790007200,"running_at":1790007200,"ended_at":1790010800,"fate":"succeeded"},{"uid":"team-Job-tune-tune-a","name":"tune-a","node":"gpu-1","phase":"Failed","problem":"Failed: Error: exit code 143","finished":true,"gone":true,"gpus":4,"accelerator":"H100","began_at":1789985600,"running_at":1789985600,"ended_at":1790001800,"fate":""}],"nodes":["gpu-1"],"moments":[{"at":1789985600,"event":"admitted","id":"admitted team-Workload-job-tune 1789985600"},{"at":1790001800,"event":"evicted","detail":"Preempted","id":"evicted team-Workload-job-tune 1790001800"},{"at":1790007200,"event":"admitted","id":"admitted team-Workload-job-tune 1790007200"}],"waits":[{"from":1789982000,"to":1789985600},{"from":1790001800,"to":1790007200}],"seen_at":1790014400}');
INSERT INTO public.runlens_schema VALUES (1);
INSERT INTO public.runlens_spans VALUES (9136233857276707498, 'speech-Job-done-done-0', 'speech-Job-done', 'speech/job/done', 'kubernetes', 'speech', '', '', 'A100', 2, '', 1789964000, 1789978400, 'succeeded');
INSERT INTO public.runlens_spans VALUES (7240283680875347995, 'team-Job-bad-bad-0', 'team-Job-bad', 'team/job/bad', 'kubernetes', 'team', '', '', 'H100', 8, '', 1789989200, 1789991000, 'failed');
INSERT INTO public.runlens_spans VALUES (5765082350434221085, 'wait 1789982000', 'team-Job-tune', 'team/job/tune', 'kubernetes', 'team', 'research', 'research', 'H100', 0, '', 1789982000, 1789985600, '');
INSERT INTO public.runlens_spans VALUES (5765082350434221085, 'team-Job-tune-tune-a', 'team-Job-tune', 'team/job/tune', 'kubernetes', 'team', 'research', 'research', 'H100', 4, '', 1789985600, 1790001800, 'preempted');
INSERT INTO public.runlens_spans VALUES (5765082350434221085, 'wait 1790001800', 'team-Job-tune', 'team/job/tune', 'kubernetes', 'team', 'research', 'research', 'H100', 0, '', 1790001800, 1790007200, '');
INSERT INTO public.runlens_spans VALUES (5765082350434221085, 'team-Job-tune-tune-b', 'team-Job-tune', 'team/job/tune', 'kubernetes', 'team', 'research', 'research', 'H100', 4, '', 1790007200, 1790010800, 'succeeded');
INSERT INTO public.runlens_tags VALUES ('any', 1789964000, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('kubernetes:speech', 1789964000, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('lifecycle:ended', 1789964000, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('member:done-0', 1789964000, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('name:done', 1789964000, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('node:gpu-2', 1789964000, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('any', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('kubernetes:team', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('lifecycle:failed', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('member:bad-0', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('name:bad', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('node:gpu-1', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('any', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('existing', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('kubernetes:team', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('member:job-tune', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('member:tune-a', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('name:tune', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('node:gpu-1', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('queue:research', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('cause:gpu_out_of_memory', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('lifecycle:ended', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('member:tune-b', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_tags VALUES ('deleted', 1790014400, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('deleted', 1790014400, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('text:speech/job/done', 1789964000, 9136233857276707498);
INSERT INTO public.runlens_tags VALUES ('text:team/job/bad', 1789989200, 7240283680875347995);
INSERT INTO public.runlens_tags VALUES ('text:team/job/tune', 1789982000, 5765082350434221085);
INSERT INTO public.runlens_watches VALUES ('kubernetes', '', 1790000000, 1790000000);
INSERT INTO public.runlens_watches VALUES ('kubernetes', '', 1790003600, 1790003600);
INSERT INTO public.runlens_watches VALUES ('kubernetes', '', 1790014400, 1790014400);
ALTER TABLE ONLY public.runlens_logs
    ADD CONSTRAINT runlens_logs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.runlens_namespaces
    ADD CONSTRAINT runlens_namespaces_pkey PRIMARY KEY (system, name);
ALTER TABLE ONLY public.runlens_runs
    ADD CONSTRAINT runlens_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runlens_schema
    ADD CONSTRAINT runlens_schema_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.runlens_spans
    ADD CONSTRAINT runlens_spans_pkey PRIMARY KEY (run, id);
ALTER TABLE ONLY public.runlens_tags
    ADD CONSTRAINT runlens_tags_pkey PRIMARY KEY (tag, at, run);
ALTER TABLE ONLY public.runlens_watches
    ADD CONSTRAINT runlens_watches_pkey PRIMARY KEY (system, namespace, began_at);
CREATE INDEX runlens_spans_by_end ON public.runlens_spans USING btree (ended_at, began_at);
CREATE INDEX runlens_texts ON public.runlens_tags USING btree (at, run, tag) WHERE (substr(tag, 1, 5) = 'text:'::text);
