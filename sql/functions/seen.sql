-- `any_recorded`, under the name that users' SQL also knows it by.
SELECT any_recorded($1, $2)
