-- What a server with schema 2 stored, under the secret "the-secret-of-the-schema-2-fixture". It had a lease and a claim; only the end of that lease is moved.
INSERT INTO deployment VALUES (true, '3800ba3e-2b6a-4c31-b959-ffb78766d705',
    '\x7ab1827c94928bc373474376c8e1fd6541a9bedae6e5688a7854fe827ede4885');
INSERT INTO credentials VALUES ('07d1cdd7-8148-41b7-b0f4-603324d6abdf', 'default', true,
    '\xbfc77979badaa605319ceacca3b93b3006d255c359c8b2ede3d00270bb3ada89',
    '\x09dd91965954018561908dd294eb6abe061d3cd53eb55fe9c684caf8cb00f490cf1d9da6203d74553570e68de930cae2100d2279a6197b49523348f3', '2027-01-02 14:37:55.64707+00');
INSERT INTO machines VALUES ('326c6130-32f8-4127-861f-01a61efa5455', 'desk', 'root', '', '', '07d1cdd7-8148-41b7-b0f4-603324d6abdf', 'active',
    '\x7a355d5ef7def15ca67febfe3817cc85b7e4595868cc3363c18dfdd29c14c0bf', '2027-01-02 14:52:55.831281+00',
    '\x6f5bec04770ce758e9dc4fc82033ecab230eda66d10b12ca379293b1f1127077',
    '\x0000000b7373682d6564323535313900000020f47d1e168d1329ca81cce5968ca82af7150fe41a3e5d0c8c519bb8a50881b164', '2027-01-02 14:37:55.831281+00');
INSERT INTO machines VALUES ('374ccc51-de4f-4a9f-abb7-ba7e437e44ba', 'waiting', 'build', '/run/t.sock', '~/bin/tmux', '07d1cdd7-8148-41b7-b0f4-603324d6abdf', 'pending',
    '\x5ce70b77c835ed22ba5abb4952ea25b7dcdcea692a691a0726997a5b2fd86020', '2027-01-02 14:52:56.305162+00', NULL, NULL, '2027-01-02 14:37:56.305162+00');
INSERT INTO machines VALUES ('ef2a896f-f735-436a-b812-ae58e5c07d29', 'half way', 'half', '', '', '07d1cdd7-8148-41b7-b0f4-603324d6abdf', 'verifying',
    '\x517eb5a3caaef80cea456f72d861b5818afda863b1c5cc47a3e53b98aed540be', '2027-01-02 14:52:56.46783+00', NULL, NULL, '2027-01-02 14:37:56.46783+00');
INSERT INTO nodes VALUES ('42979209-b207-4fc0-91a6-5682bbabc38e', 'old', '', '{"build": "(devel)+e07d4fa3", "--lease-ttl": "1h0m0s", "--lease-margin": "3s", "the fingerprint of OWLMUX_API_KEY": "50a347cd7b0cc328"}', 'serve', '2027-01-02 14:37:55.696931+00');
INSERT INTO incarnations VALUES ('c2b2c37f-785d-442c-ad20-c02e7cabb66e', now() + interval '1 hour', '42979209-b207-4fc0-91a6-5682bbabc38e');
INSERT INTO routes VALUES ('326c6130-32f8-4127-861f-01a61efa5455', 1, 1, 'c2b2c37f-785d-442c-ad20-c02e7cabb66e', 'dec8895f-e01c-4bc6-b019-205916eceffc', NULL);
INSERT INTO routes VALUES ('374ccc51-de4f-4a9f-abb7-ba7e437e44ba', 1, 0, NULL, NULL, NULL);
INSERT INTO routes VALUES ('ef2a896f-f735-436a-b812-ae58e5c07d29', 1, 0, NULL, NULL, NULL);
