version: 2

models:
  - name: stg_loans
    columns:
      - name: id
        data_type: bigint
