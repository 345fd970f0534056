-- How often each name is written beside each drug code, in the whole database.
SELECT drugname AS name, drughiclseqno AS hicl, count(*) AS orders
FROM medication
WHERE drugname IS NOT NULL AND drughiclseqno IS NOT NULL
GROUP BY drugname, drughiclseqno
